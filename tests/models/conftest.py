import pytest

from tests.models.fetch import PI_RELEASES, node_folder, path_with, pi_folder


@pytest.fixture(scope="module", params=PI_RELEASES)
def pi_release(request):
    """Each release of Pi in turn is on PATH, with its Node."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", path_with(pi_folder(request.param), node_folder(request.param)))
        yield request.param
