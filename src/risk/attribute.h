/*
 * One sensitive column of an audit: the values to try, and where each row stands among them.
 *
 * Each value has a slot. Some rows hold none of those values exactly: theirs is unknown, or not in
 * `domains`, or spelt another way. For them there is one more slot, after the values, which leaves
 * the column as it is. So the model always sees a person's own value as it is stored.
 */
#ifndef ENVYFREE_RISK_ATTRIBUTE_H
#define ENVYFREE_RISK_ATTRIBUTE_H

#include "utils/typcache.h"

#include "reading/categories.h"
#include "risk/domains.h"

#define NO_SLOT (-1)

typedef struct Placement
{
	int slot;
	int same_slot; /* of the row's own value in the spelling that is tried, if that is another */
} Placement;

typedef struct SensitiveAttribute
{
	const SourceColumn *column;
	TypeCacheEntry *type; /* as declared: it may be a domain */
	Categories *categories;
	bool is_listed; /* in `domains`, so that its values are not the observed ones */
	int count;      /* of the values to try; during the scan, of those so far */
	bool has_extra_slot;
	bool extra_is_only_null; /* no row but a NULL is in the extra slot */

	/* attribute_finish() sets these. */
	const Spelling **values;
	Placement *placements; /* by the number of the row's Spelling */

	/* Its place among the combinations. */
	int axis;   /* -1 if the model does not read it: then changing it changes nothing */
	int stride; /* between combinations that differ by one slot on this axis */
} SensitiveAttribute;

extern SensitiveAttribute attribute_begin(const Source *source, const SourceColumn *column,
                                          const ListedValues *listed, Reading *reading);

/* Takes the first row with a spelling, or one whose value is past the limit and has none. */
extern void attribute_meet(SensitiveAttribute *attribute, const Spelling *spelling);

extern void attribute_finish(SensitiveAttribute *attribute);

/* Refuses values with which the audit would test nothing, or not the source's rows. */
extern void attribute_check(const SensitiveAttribute *attribute);

static inline int
attribute_slot_count(const SensitiveAttribute *attribute)
{
	return attribute->count + attribute->has_extra_slot;
}

/* For the second scan. The slot is NO_SLOT if the first scan had no such row. */
static inline Placement
attribute_place(const SensitiveAttribute *attribute, Datum value, bool is_null)
{
	const Spelling *spelling = categories_spelling(attribute->categories, value, is_null);

	if (likely(spelling))
		return attribute->placements[spelling->number];
	return (Placement) {attribute->is_listed && !attribute->extra_is_only_null ? attribute->count
	                                                                           : NO_SLOT,
	                    NO_SLOT};
}

#endif
