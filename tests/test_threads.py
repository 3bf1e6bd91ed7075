from threadpoolctl import ThreadpoolController

from senselens import threads as limits


def test_the_limit_is_lifted_by_the_last_to_leave_in_any_order(monkeypatch):
    blas = ThreadpoolController().select(user_api="blas")
    monkeypatch.setattr(limits, "_blas", lambda: blas)

    def threads():
        return {library["num_threads"] for library in blas.info()}

    with blas.limit(limits=2):
        before = threads()
        first, second = limits.numpy_on_one_core(), limits.numpy_on_one_core()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
