/* `middle` spends its time in a loop of its own, and then calls `leaf`, which has another. */
#define FUNCTION __attribute__((noipa))

static volatile unsigned long work;

FUNCTION void leaf(void) {
    for (long turn = 0; turn < 20000000; turn++) work += turn * turn; /* the loop of leaf */
}

FUNCTION void middle(void) {
    for (long turn = 0; turn < 60000000; turn++) work = work * 3 + turn; /* the loop of middle */
    leaf();
}

int main(void) { middle(); }
