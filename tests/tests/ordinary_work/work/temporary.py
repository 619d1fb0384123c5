import os
import pathlib
import pwd
import shutil
import socket
import subprocess
import tempfile

with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    file = pathlib.Path(folder, "a.txt")
    file.write_text("written")
    shutil.copy2(file, file.with_name("b.txt"))
    file.rename(file.with_name("c.txt"))
    print(sorted(os.listdir(folder)), subprocess.check_output(["cat", "b.txt"], cwd=folder))

    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(f"{folder}/socket")
        server.listen()
        client.connect(f"{folder}/socket")
        client.send(b"connected")
        print(server.accept()[0].recv(9))
print(os.path.exists(folder), "usr" in os.listdir("/"), pwd.getpwuid(os.getuid()).pw_dir == os.environ["HOME"])
