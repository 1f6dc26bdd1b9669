/* Counts the words of a text. docs/tutorial.md finds why that is slow, and fast.c has the fix. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 200000, VOCABULARY = 4000, SLOTS = 16384 };

static struct entry {
    char word[8];
    long count;
} table[SLOTS];

static unsigned hash(const char *word)
{
    unsigned sum = 0;
    for (; *word; word++)
        sum += (unsigned char)*word;
    return sum % SLOTS;
}

/* The word's entry, or the free one where it belongs. */
__attribute__((noinline)) static struct entry *find(const char *word)
{
    unsigned slot = hash(word);
    while (table[slot].count && memcmp(table[slot].word, word, 8) != 0)
        slot = (slot + 1) % SLOTS;
    return &table[slot];
}

/* Stands in for reading a file. */
__attribute__((noinline)) static void next_word(char *word)
{
    snprintf(word, 8, "w%d", rand() % VOCABULARY);
}

int main(void)
{
    int distinct = 0;
    for (int i = 0; i < WORDS; i++) {
        char word[8] = {0};
        next_word(word);
        struct entry *entry = find(word);
        memcpy(entry->word, word, 8);
        distinct += entry->count++ == 0;
    }
    printf("%d words, %d distinct\n", WORDS, distinct);
    return 0;
}
