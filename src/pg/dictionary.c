#include "postgres.h"

#include "common/hashfn.h"

#include "core/base/work.h"
#include "pg/dictionary.h"

typedef struct Word
{
	const char *bytes;
	int length;
} Word;

typedef struct Entry
{
	Word word;
	int number;
	char status;
} Entry;

#define SH_PREFIX words
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Word
#define SH_KEY word
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).bytes, (key).length)
#define SH_EQUAL(table, a, b)                                                                      \
	((a).length == (b).length && !memcmp((a).bytes, (b).bytes, (a).length))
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
	Entry *entry = words_insert(dictionary->table, (Word){bytes, length}, &found);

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
	const Entry *entry = words_lookup(dictionary->table, (Word){bytes, length});

	return entry ? entry->number : -1;
}
