/* The distinct values of a sensitive attribute, of any type that can be sorted, in its order. */
#ifndef ENVYFREE_RISK_VALUES_H
#define ENVYFREE_RISK_VALUES_H

#include "utils/typcache.h"

#define IMAGE_SLOT_BITS 8

/* A value's bytes. The sample holds all of them if they are 16 or fewer. */
typedef struct Image
{
	uint64 sample[2];
	const char *bytes; /* NULL in a free slot */
	int length;
	int position;
} Image;

typedef struct ValueSet
{
	TypeCacheEntry *type;
	Oid collation;
	MemoryContext memory;
	int count;
	Datum *values;
	/* The type's comparison can be slow, so positions are remembered by the value's bytes. */
	int image_count;
	Image images[1 << IMAGE_SLOT_BITS];
} ValueSet;

/* An empty set in the current memory context. `name` is the argument's, for errors. */
extern ValueSet *value_set_create(Oid type, Oid collation, const char *name);

/* Copies the values that are new, which may move the others. */
extern void value_set_add(ValueSet *set, const Datum *values, int count);

/* The value's position, or -1. */
extern int value_set_find(ValueSet *set, Datum value);

/* The value at a position, cast to text. */
extern char *value_set_text(const ValueSet *set, int position);

#endif
