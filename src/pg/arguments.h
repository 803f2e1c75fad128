/* Reading and checking the scalar arguments that many functions share. */
#ifndef ENVYFREE_PG_ARGUMENTS_H
#define ENVYFREE_PG_ARGUMENTS_H

#include "fmgr.h"
#include "nodes/pg_list.h"

#define NO_ARGUMENT PG_INT32_MAX

/* For functions that share some of their arguments. NO_ARGUMENT if this one lacks it. */
extern int argument_position(FunctionCallInfo fcinfo, const char *name);

static inline bool
argument_is_given(FunctionCallInfo fcinfo, int position)
{
	return position < PG_NARGS() && !PG_ARGISNULL(position);
}

/* These refuse a NULL argument by name. */
extern Datum argument_required(FunctionCallInfo fcinfo, int position, const char *name);
extern char *argument_text(FunctionCallInfo fcinfo, int position, const char *name);
extern double argument_float(FunctionCallInfo fcinfo, int position, const char *name);

/* A NULL or absent argument gives NULL. */
extern char *argument_optional_text(FunctionCallInfo fcinfo, int position);

/* A text[] of distinct names as a List of C strings. NIL is for NULL or empty, if not required. */
extern List *argument_names(FunctionCallInfo fcinfo, int position, const char *name, bool required);

/* A count of 1 or more, such as `top`, from a bigint. A NULL argument gives 0. */
extern int64 argument_optional_count(FunctionCallInfo fcinfo, int position, const char *name);

/* Each returns the value that it checked. */
extern double check_confidence(double confidence);
extern double check_tolerance(double tolerance);
extern double check_range(double value, const char *name, double lowest, double highest);

/* For an aggregate's argument that has to be the same in every row. */
[[noreturn]] extern void reject_changed_argument(const char *name);

/* The one NOTICE of a function whose result has no `skipped` field. Silent for 0. */
extern void notice_skipped(int64 skipped);

/*
 * The same for a final function, which must leave fn_extra to it: one NOTICE when the query ends.
 */
extern void notice_skipped_in_groups(FunctionCallInfo fcinfo, int64 skipped);

/* The quoted schema of the function being called: the extension can be anywhere. */
extern const char *extension_schema(FunctionCallInfo fcinfo);

#endif
