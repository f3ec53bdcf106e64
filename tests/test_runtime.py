from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from fnd_transformers.runtime import thread_count, use_threads


def test_a_worker_thread_can_still_limit_blas():
    def limited():
        with threadpool_limits(1, "blas"):
            return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before = thread_count()
    use_threads(2)
    with ThreadPoolExecutor(1) as worker:
        seen = worker.submit(limited).result()
    use_threads(before)
    assert seen <= {1}
