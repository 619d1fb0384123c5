#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    char word[16] = "", name[] = "/tmp/c-XXXXXX";
    FILE *unnamed = tmpfile();
    if (!unnamed) return perror("tmpfile"), 1;
    fputs("unnamed", unnamed);
    rewind(unnamed);
    puts(fgets(word, sizeof word, unnamed) ? word : "nothing");
    fclose(unnamed);

    if (mkstemp(name) < 0 || unlink(name) != 0) return perror(name), 1;

    sem_t *first = sem_open("/counted", O_CREAT, 0600, 2), *second = sem_open("/counted", O_CREAT, 0600, 9);
    int value = 0;
    if (first == SEM_FAILED || second == SEM_FAILED) return perror("sem_open"), 1;
    sem_wait(first);
    sem_getvalue(second, &value);
    printf("%d %d\n", value, sem_open("/counted", O_CREAT | O_EXCL, 0600, 1) == SEM_FAILED);
    return sem_unlink("/counted");
}
