/*
 * Finds the value that the user names, as in `reference` or `positive`, among a column's finished
 * categories.
 */
#ifndef ENVYFREE_READING_NAMES_H
#define ENVYFREE_READING_NAMES_H

#include "reading/categories.h"

/* The finished category that the user's `name` stands for, or NULL. */
extern const Category *categories_find(const Categories *categories, const char *name);

/*
 * Whether a class that the user named must be refused: no row has it, and it may be misspelt. True
 * or false in a column of booleans cannot be.
 */
extern bool categories_lack_class(const Categories *categories, const char *name);

/* For an error's detail: "F" and "M", or no known value. */
extern char *categories_list_values(const Categories *categories);

#endif
