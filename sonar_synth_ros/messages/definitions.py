"""This module names the message types that we use, and defines those outside ROS 2's base packages.

With these definitions, a bag can be read or written without its driver's package installed. Each
lists its fields in wire order. `test/messages/test_definitions.py` checks them against bytes that
were made from each package's own .msg files.
"""

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
DETECTIONS = "vision_msgs/msg/Detection2DArray"
PROJECTED = "marine_acoustic_msgs/msg/ProjectedSonarImage"
ARIS_INFO = "soundmetrics_aris_interfaces/msg/SonarInfo"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
ODOMETRY = "nav_msgs/msg/Odometry"
FIX = "sensor_msgs/msg/NavSatFix"
TRACKS = "vision_msgs/msg/Detection3DArray"
LABELS = "vision_msgs/msg/LabelInfo"
CLOUD = "sensor_msgs/msg/PointCloud2"
MARKERS = "visualization_msgs/msg/MarkerArray"
TEXT = "std_msgs/msg/String"

SAMPLE_TYPES = (
    "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64",
)  # fmt: skip
"""These are the NumPy types of sonar samples. `SonarImageData.dtype` is an index into them."""

_HEADER = "std_msgs/Header header"
_OCULUS_PING = f"""{_HEADER}; sonar_oculus/OculusFire fire_msg; uint32 ping_id; uint16 part_number;
    uint32 start_time; int16[] bearings; float64 range_resolution; uint32 num_ranges;
    uint32 num_beams"""
_FIELDS = {
    "vision_msgs/msg/Point2D": "float64 x; float64 y",
    "vision_msgs/msg/Pose2D": "vision_msgs/Point2D position; float64 theta",
    "vision_msgs/msg/BoundingBox2D": "vision_msgs/Pose2D center; float64 size_x; float64 size_y",
    "vision_msgs/msg/ObjectHypothesis": "string class_id; float64 score",
    "vision_msgs/msg/ObjectHypothesisWithPose": """vision_msgs/ObjectHypothesis hypothesis;
        geometry_msgs/PoseWithCovariance pose""",
    "vision_msgs/msg/Detection2D": f"""{_HEADER}; vision_msgs/ObjectHypothesisWithPose[] results;
        vision_msgs/BoundingBox2D bbox; string id""",
    DETECTIONS: f"{_HEADER}; vision_msgs/Detection2D[] detections",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "vision_msgs/msg/Detection3D": f"""{_HEADER}; vision_msgs/ObjectHypothesisWithPose[] results;
        vision_msgs/BoundingBox3D bbox; string id""",
    TRACKS: f"{_HEADER}; vision_msgs/Detection3D[] detections",
    "vision_msgs/msg/VisionClass": "uint16 class_id; string class_name",
    LABELS: f"{_HEADER}; vision_msgs/VisionClass[] class_map; float32 threshold",
    TRANSFORMS: "geometry_msgs/TransformStamped[] transforms",
    "marine_acoustic_msgs/msg/PingInfo": """float32 frequency; float32 sound_speed;
        float32[] tx_beamwidths; float32[] rx_beamwidths""",
    "marine_acoustic_msgs/msg/SonarImageData": "".join(
        f"uint32 DTYPE_{name.upper()}={code};" for code, name in enumerate(SAMPLE_TYPES)
    )
    + "bool is_bigendian; uint32 dtype; uint32 beam_count; uint8[] data",
    PROJECTED: f"""{_HEADER}; marine_acoustic_msgs/PingInfo ping_info;
        geometry_msgs/Vector3[] beam_directions; float32[] ranges;
        marine_acoustic_msgs/SonarImageData image""",
    "marine_acoustic_msgs/msg/RawSonarImage": f"""{_HEADER};
        marine_acoustic_msgs/PingInfo ping_info; float32 sample_rate; uint32 samples_per_beam;
        uint32 sample0; float32[] tx_delays; float32[] tx_angles; float32[] rx_angles;
        marine_acoustic_msgs/SonarImageData image""",
    "oculus_interfaces/msg/Ping": f"""{_HEADER}; uint32 ping_id; uint32 ping_firing_date;
        float64 range; float64 gain_percent; float64 frequency; float64 speed_of_sound_used;
        float64 range_resolution; float64 temperature; float64 pressure; uint8 master_mode;
        bool has_gains; uint16 n_ranges; uint16 n_beams; uint32 step; uint8 sample_size;
        int16[] bearings; uint8[] ping_data""",
    "sonar_oculus/msg/OculusFire": f"""{_HEADER}; uint8 mode; uint8 gamma; uint8 flags;
        float64 range; float64 gain; float64 speed_of_sound; float64 salinity""",
    "sonar_oculus/msg/OculusPing": f"{_OCULUS_PING}; sensor_msgs/CompressedImage ping",
    "sonar_oculus/msg/OculusPingUncompressed": f"{_OCULUS_PING}; sensor_msgs/Image ping",
    ARIS_INFO: f"""{_HEADER}; uint32 index; uint64 time; string version; float32 window_start;
        float32 window_length; uint32 receiver_gain; uint32 focus; float32 compass_heading;
        float32 compass_pitch; float32 compass_roll; float32 sample_rate; float32 accel_x;
        float32 accel_y; float32 accel_z; uint32 ping_mode; bool frequency_hi; uint32 pulse_width;
        uint32 cycle_period; uint32 sample_period; bool transmit_enable; float32 frame_rate;
        float32 sound_speed; uint32 samples_per_beam; uint32 beams; uint32 pings_per_frame;
        float32 half_field_of_view; uint32 salinity""",
}

DEFINITIONS = {
    name: "\n".join(field.strip() for field in fields.split(";"))
    for name, fields in _FIELDS.items()
}
"""This maps the name of each message type to its definition, in the form of a .msg file."""
