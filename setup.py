from pathlib import Path

from setuptools import find_packages, setup

NAME = "sonar_synth_ros"
# trimesh needs these for text that is not UTF-8, and for COLLADA.
MESHES = ["trimesh>=4.6", "charset-normalizer", "pycollada"]
SIM = ["numba>=0.61", "pycocotools>=2.0.8", "threadpoolctl", *MESHES]
TRAIN = [
    "matplotlib>=3.8",
    "onnx",
    "onnxscript",
    "safetensors",
    "setuptools<80",  # torch would bring a later one, which breaks colcon's --symlink-install.
    "timm",
    "torch>=2.9",
    "torchvision",
]
TEST = [
    "hypothesis",
    "import-linter",
    "mcap-ros2-support",
    "mypy",
    "psutil",
    "pytest",
    "pytest-xdist",
    "pyyaml",
    "ruff",
    "types-tqdm",
]


def shared(*patterns: str) -> list[tuple[str, list[str]]]:
    files = (path for pattern in patterns for path in sorted(Path().glob(pattern)))
    return [(f"share/{NAME}/{path.parent}", [str(path)]) for path in files]


setup(
    name=NAME,
    version="0.3.0",
    description="Detection in multibeam imaging sonar, with detectors trained in simulation",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "outputs/report.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared("launch/*.py", "config/**/*.*", "models/*/*"),
    ],
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "jinja2>=3",
        "lz4",
        "mcap>=1.2",
        "numpy>=1.24",
        "onnxruntime>=1.18",
        "opencv-python-headless>=4.8",
        "pillow>=9.1",
        "rosbags>=0.11.9",
        "ruamel.yaml>=0.17",
        "scipy>=1.13",
        "tqdm",
    ],
    extras_require={"sim": SIM, "train": SIM + TRAIN, "test": SIM + TRAIN + TEST},
    entry_points={
        "console_scripts": [
            f"sonar-synth = {NAME}.cli:main",
            f"detector_node = {NAME}.nodes:detector_main",
            f"style_node = {NAME}.nodes:style_main",
            f"simulator_node = {NAME}.nodes:simulator_main",
            f"holoocean_node = {NAME}.nodes:holoocean_main",
        ]
    },
    zip_safe=False,
)
