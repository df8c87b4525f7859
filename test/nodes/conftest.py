import pytest
from ros_support import Rig


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as made:
        yield made
