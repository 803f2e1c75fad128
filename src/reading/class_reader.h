/*
 * Reads predictions that come as text, one row at a time, and remembers the first spellings that it
 * meets. Unlike Categories it needs no second pass, so aggregates can use it.
 */
#ifndef ENVYFREE_READING_CLASS_READER_H
#define ENVYFREE_READING_CLASS_READER_H

#include "fmgr.h"

#include "pg/dictionary.h"
#include "reading/spelling.h"

typedef struct ClassReader
{
	MemoryContext memory;
	UnknownWords unknown;
	Oid loose_collation; /* a nondeterministic one, or InvalidOid */
	Dictionary spellings;
	List *names; /* for each spelling, its ClassName or NULL */
} ClassReader;

/* It keeps to the current memory context. */
extern ClassReader *class_reader_new(UnknownWords unknown, Oid collation);

/* The reader of one call in a query, kept in its fn_extra. `unknown` is as for reading_begin(). */
extern ClassReader *class_reader_of_call(FunctionCallInfo fcinfo, int unknown);

/* The class of a text value, or NULL if it is unknown. It lasts as long as the current context. */
extern const ClassName *class_read(ClassReader *reader, Datum value);

#endif
