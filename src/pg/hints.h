/* Hints for a name that is not among the known ones. Lists of names end with NULL. */
#ifndef ENVYFREE_PG_HINTS_H
#define ENVYFREE_PG_HINTS_H

/* In double quotes, and cut short if it is long. */
extern char *quoted_name(const char *name);

/* "a", "b" and "c"; a long list is cut short. */
extern char *quoted_names(const char *const *names);

/* An errhint() that suggests a known name if one is close, and otherwise lists them. */
extern int errhint_known_names(const char *name, const char *const *known);

#endif
