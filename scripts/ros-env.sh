# Sourced by setup and with-ros: sets root, venv, and runtime (a sourced ROS 2, or "embedded").
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
sourced=${AMENT_PREFIX_PATH:-}
sourced=${sourced#"$venv"}
sourced=${sourced#:}
runtime=embedded
if [[ -n $sourced ]]; then runtime="sourced ${ROS_DISTRO:-ROS 2}"; fi
