/* Numbers distinct byte strings from 0, in the order of their arrival. */
#ifndef ENVYFREE_PG_DICTIONARY_H
#define ENVYFREE_PG_DICTIONARY_H

#include "nodes/pg_list.h"

typedef struct Dictionary
{
	struct words_hash *table;
	List *words; /* copies, each with a NUL after it */
} Dictionary;

/* It keeps to the current memory context, wherever words are added from. */
extern Dictionary dictionary_new(void);
extern int dictionary_add(Dictionary *dictionary, const char *bytes, int length);

/* -1 for a string that was never added. */
extern int dictionary_find(const Dictionary *dictionary, const char *bytes, int length);

#endif
