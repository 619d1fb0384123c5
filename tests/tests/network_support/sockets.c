// What the network tests cannot do from a script.
//
//   sockets fetch HOST        prints the page on port 80 of HOST, found by the C library's resolver
//   sockets flip PORT TRIES   connects again and again, while a thread flips the address between its own listener and PORT
//   sockets hold COMMAND...   runs COMMAND under a seccomp listener, as WSL's mirrored networking does
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int fetch(const char *host) {
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
  if (getaddrinfo(host, "80", &hints, &found) != 0) errx(1, "no address for %s", host);
  int server = socket(found->ai_family, SOCK_STREAM, 0);
  if (connect(server, found->ai_addr, found->ai_addrlen) != 0) err(1, "connect");

  dprintf(server, "GET / HTTP/1.1\r\nHost: %s\r\n\r\n", host);
  shutdown(server, SHUT_WR);
  char page[512];
  for (ssize_t count; (count = read(server, page, sizeof page)) > 0;) fwrite(page, 1, (size_t)count, stdout);
  return 0;
}

static struct sockaddr_in target;
static in_port_t ports[2];

static void *keep_flipping(void *unused) {
  for (unsigned turn = 0;; turn++) __atomic_store_n(&target.sin_port, ports[turn % 2], __ATOMIC_RELAXED);
  return unused;
}

static int flip(int port, long tries) {
  target = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof target;
  int own = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (bind(own, (void *)&target, size) || listen(own, 128) || getsockname(own, (void *)&target, &size)) err(1, "listen");
  ports[0] = target.sin_port;
  ports[1] = htons((in_port_t)port);
  pthread_t flipper;
  if (pthread_create(&flipper, NULL, keep_flipping, NULL) != 0) errx(1, "no thread");

  long connected = 0;
  // A reset leaves no port waiting, and so none runs out.
  const struct linger reset = {.l_onoff = 1};
  for (long try = 0; try < tries; try++) {
    int client = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    connected += connect(client, (void *)&target, sizeof target) == 0;
    close(client);
    for (int accepted; (accepted = accept(own, NULL, NULL)) >= 0;) close(accepted);
  }
  printf("connected %ld refused %ld\n", connected, tries - connected);
  return 0;
}

static int hold(char **command) {
  // The kernel's headers are not there for musl. This is a filter that allows everything.
  enum { SET_MODE_FILTER = 1, NEW_LISTENER = 8 };
  struct {
    unsigned short code;
    unsigned char if_true, if_false;
    unsigned value;
  } allow = {.code = 6, .value = 0x7fff0000};
  struct {
    unsigned short length;
    void *filter;
  } program = {1, &allow};
  if (syscall(SYS_seccomp, SET_MODE_FILTER, NEW_LISTENER, &program) < 0) err(1, "seccomp");

  if (fork() == 0) {
    execvp(command[0], command);
    err(127, "%s", command[0]);
  }
  int status;
  wait(&status);
  return WEXITSTATUS(status);
}

int main(int count, char **words) {
  if (count == 3 && strcmp(words[1], "fetch") == 0) return fetch(words[2]);
  if (count == 4 && strcmp(words[1], "flip") == 0) return flip(atoi(words[2]), atol(words[3]));
  if (count >= 3 && strcmp(words[1], "hold") == 0) return hold(words + 2);
  errx(2, "see the top of sockets.c");
}
