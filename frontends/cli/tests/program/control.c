// Takes 1000 page faults and then 2000 while it is measured, and 4000 before, between and after.
// It sends commands to descriptor 3, and waits for each reply on 4.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void send(const char *command, const char *expected) {
    char reply[5];
    write(3, command, strlen(command));
    if (read(4, reply, 5) != 5 || memcmp(reply, expected, 5)) exit(9);
}

static void touch(long pages) {
    long page = getpagesize(), size = pages * page;
    char *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long at = 0; at < size; at += page) memory[at] = 1;
}

int main(int count, char **words) {
    send("ping\n", "ack\n");
    for (int round = 1; round <= 2; round++) {
        touch(4000);
        send("enable\n", "ack\n");
        touch(1000 * round);
        send("disable", "ack\n");
    }
    touch(4000);
    if (count > 1) {
        send("enable page-faults\n", "nak\n");
        send("snapshot\n", "nak\n");
        send("stop\n", "ack\n");
        pause();
    }
}
