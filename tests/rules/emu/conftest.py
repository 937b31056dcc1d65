import pytest

import standin


@pytest.fixture(scope="package")
def emu_toolkit(tmp_path_factory):
    return standin.install_for_emulation(tmp_path_factory.mktemp("cann"))


@pytest.fixture
def emu(project, emu_toolkit):
    """An empty project with a toolkit whose headers are in the device's dialect."""
    project.environment["ASCEND_HOME_PATH"] = str(emu_toolkit.root)
    emu_toolkit.calls()
    return project
