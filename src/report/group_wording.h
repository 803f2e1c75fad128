/* What a page calls the measures of group fairness, and how it says what was audited. */
#ifndef ENVYFREE_REPORT_GROUP_WORDING_H
#define ENVYFREE_REPORT_GROUP_WORDING_H

#include "report/section.h"

extern const MeasureInfo group_measures[];
extern const AuditedKey group_audited_keys[];

extern void describe_group_setup(Writer *writer, List *headlines);

#endif
