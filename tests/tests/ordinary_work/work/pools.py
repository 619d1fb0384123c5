import mmap
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.pool import ThreadPool
from multiprocessing.shared_memory import SharedMemory

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        context = multiprocessing.get_context(method)
        with ProcessPoolExecutor(2, mp_context=context) as pool:
            print(method, list(pool.map(abs, [-1, -2, -3])))
        queue = context.Queue()
        child = context.Process(target=queue.put, args=("queued",))
        child.start()
        print(queue.get())
        child.join()
    with ThreadPool(2) as threads:
        print(threads.map(abs, [-4]))
    with multiprocessing.Manager() as manager:
        print(manager.list([5])[0], multiprocessing.Value("i", 6).value)

    named = SharedMemory(create=True, size=16)
    named.buf[0] = 7
    again = SharedMemory(named.name)
    print(again.buf[0], os.path.exists(f"/dev/shm/{named.name}"))
    named.unlink()

    anonymous = mmap.mmap(-1, 1 << 20)
    if os.fork() == 0:
        anonymous[:5] = b"child"
        os._exit(0)
    os.wait()
    print(anonymous[:6])

    memory = os.memfd_create("scratch")
    os.write(memory, b"in memory")
    print(os.pread(memory, 9, 0))
