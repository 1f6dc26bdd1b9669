/* Maps a new buffer for each frame, so that every page of it faults again. */
#include <stddef.h>
#include <sys/mman.h>

enum { FRAME_BYTES = 1 << 20, PAGE_BYTES = 4096 };

static void draw(volatile char *frame)
{
    for (size_t at = 0; at < FRAME_BYTES; at += PAGE_BYTES)
        frame[at] = 1; /* the cause */
}

int main(void)
{
    for (int number = 0; number < 600; number++) {
        char *frame = mmap(NULL, FRAME_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (frame == MAP_FAILED)
            return 1;
        draw(frame);
        munmap(frame, FRAME_BYTES);
    }
    return 0;
}
