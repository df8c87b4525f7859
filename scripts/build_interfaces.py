"""Generates the named message packages, which the embedded ROS 2 has no wheel for."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from sonar_synth_ros.messages.definitions import DEFINITIONS

PREFIX = Path(sys.prefix)
_MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>Generated interfaces</description>
  <maintainer email="maintainers@example.org">sonar_synth_ros</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>"""
_PROJECT = """cmake_minimum_required(VERSION 3.16)
project({name})
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()"""


def _relocate_wheels() -> None:
    """Points the wheels' CMake files at this Python, in place of the one that built them."""
    builder = r"/opt/python/cp\d+-cp\d+"
    for path in PREFIX.glob("share/*/cmake/export_*generator_pyExport.cmake"):
        include = sysconfig.get_path("include")
        text = re.sub(builder + r"/include/python[\d.]+", include, path.read_text())
        path.write_text(re.sub(builder, str(PREFIX), text))


def build(name: str, files: dict[str, str], needs: str) -> None:
    """Installs a package of these .msg and .srv files, which uses the packages in `needs`."""
    with tempfile.TemporaryDirectory() as folder:
        project = _PROJECT.format(name=name, needs=needs, files=" ".join(files))
        sources = {**files, "package.xml": _MANIFEST.format(name=name), "CMakeLists.txt": project}
        for relative, text in sources.items():
            Path(folder, relative).parent.mkdir(exist_ok=True)
            Path(folder, relative).write_text(text + "\n")
        settings = [
            "-DBUILD_TESTING=OFF",
            f"-DCMAKE_PREFIX_PATH={PREFIX}",
            f"-DCMAKE_INSTALL_PREFIX={PREFIX}",
            f"-DPython3_EXECUTABLE={sys.executable}",
        ]
        for arguments in (
            ["-B", "build", *settings],
            ["--build", "build", "--target", "install", "--parallel", str(os.cpu_count())],
        ):
            done = subprocess.run(["cmake", *arguments], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{done.stdout}{done.stderr}\ncould not build {name}")


def main() -> None:
    """Builds and installs each message package that the command line names."""
    _relocate_wheels()
    for package in sys.argv[1:]:
        files = {
            f"{name.partition('/')[2]}.msg": text
            for name, text in DEFINITIONS.items()
            if name.startswith(f"{package}/")
        }
        build(package, files, "std_msgs geometry_msgs")


if __name__ == "__main__":
    main()
