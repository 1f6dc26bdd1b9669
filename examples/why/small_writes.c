/* Writes a file one byte at a time. */
#include <stdio.h>
#include <unistd.h>

static int save(int file)
{
    for (int count = 0; count < 400000; count++)
        if (write(file, "x", 1) != 1) /* the cause */
            return 1;
    return 0;
}

int main(void)
{
    FILE *file = tmpfile();
    if (!file)
        return 1;
    int failed = save(fileno(file));
    return fclose(file) || failed;
}
