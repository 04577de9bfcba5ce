"""What a pool process is like once it has taken its place."""

from threadpoolctl import ThreadpoolController

from tests.rig import toy


class Frugal(toy.Toy):
    def look(self, rgbs, boxes=None):
        pools = ThreadpoolController().select(user_api="blas").info()
        assert {pool["num_threads"] for pool in pools} == {1}
        return super().look(rgbs, boxes)


def test_a_pinned_process_multiplies_on_one_thread(artpose, tmp_path):
    del artpose.env["ARTPOSE_PROCESSES"]
    done = artpose("run", toy.write(tmp_path, 3), "--models", f"{__name__}:Frugal", "--no-analyse")
    assert "3 done, 0 failed" in done.stdout
