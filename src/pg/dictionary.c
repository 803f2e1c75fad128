#include "postgres.h"

#include "common/hashfn.h"

#include "core/base/hash.h"
#include "core/base/work.h"
#include "pg/dictionary.h"

typedef struct Word
{
	const char *bytes;
	uint64
	    digest; /* up to 8 bytes, all of them, so that short words need no memcmp(); else a hash */
	int length;
} Word;

typedef struct Entry
{
	Word word;
	int number;
	char status;
} Entry;

static inline uint64
load_4_bytes(const char *bytes)
{
	uint32 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Audits look up a word for every row. Overlapping loads need no loop, whose end is mispredicted.
 */
static inline Word
word_of(const char *bytes, int length)
{
	Word word = {bytes, 0, length};

	if (length > (int) sizeof(word.digest))
		word.digest = hash_bytes((const unsigned char *) bytes, length);
	else if (length >= 4)
		word.digest = load_4_bytes(bytes) << 32 | load_4_bytes(bytes + length - 4);
	else if (length > 0)
		word.digest =
		    (uint8) bytes[0] << 16 | (uint8) bytes[length / 2] << 8 | (uint8) bytes[length - 1];
	return word;
}

static inline bool
same_word(const Word *a, const Word *b)
{
	return a->digest == b->digest && a->length == b->length &&
	       (a->length <= (int) sizeof(a->digest) || memcmp(a->bytes, b->bytes, a->length) == 0);
}

#define SH_PREFIX words
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Word
#define SH_KEY word
#define SH_HASH_KEY(table, key) ((uint32) hash_mix((key).digest))
#define SH_EQUAL(table, a, b) same_word(&(a), &(b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Dictionary
dictionary_new(void)
{
	return (Dictionary){words_create(CurrentMemoryContext, 64, NULL), NIL};
}

int
dictionary_add(Dictionary *dictionary, const char *bytes, int length)
{
	bool found;
	Entry *entry = words_insert(dictionary->table, word_of(bytes, length), &found);

	if (!found)
	{
		MemoryContext caller = MemoryContextSwitchTo(dictionary->table->ctx);
		char *copy = memcpy(work_alloc(length + 1, 1), bytes, length);

		entry->word.bytes = copy;
		entry->number = list_length(dictionary->words);
		dictionary->words = lappend(dictionary->words, copy);
		MemoryContextSwitchTo(caller);
	}
	return entry->number;
}

int
dictionary_find(const Dictionary *dictionary, const char *bytes, int length)
{
	const Entry *entry = words_lookup(dictionary->table, word_of(bytes, length));

	return entry ? entry->number : -1;
}
