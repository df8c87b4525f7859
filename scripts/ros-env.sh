# Sourced by the other scripts: sets root, venv, and runtime (a sourced ROS 2, or "embedded").
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
sourced=${AMENT_PREFIX_PATH:-}
sourced=${sourced#"$venv"}
sourced=${sourced#:}
runtime=embedded
if [[ -n $sourced ]]; then runtime="sourced ${ROS_DISTRO:-ROS 2}"; fi
distro_wheel=isaacsim-ros2==6.2.0.0

# step NAME FILE...: runs the function NAME unless it has run on these files as they are now.
step() {
  local stamp=$venv/.$1.done state
  state=$({ echo "$root"; cat "${@:2}"; } | cksum)
  if [[ $(cat "$stamp" 2>/dev/null) != "$state" ]]; then
    echo "setup: $1"
    "$1"
    echo "$state" >"$stamp"
  fi
}

stay_on_loopback() {
  unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
  export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
  if [[ ${ROS_DISTRO:-} == humble ]]; then export ROS_LOCALHOST_ONLY=1; fi
}
