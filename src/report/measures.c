#include "postgres.h"

#include "report/measures.h"

/* clang-format off */
#define GAP(name, title, rate) \
	{name "_ratio", KIND_GAP, UNIT_RATIO, title, rate}, \
	{name "_difference", KIND_GAP, UNIT_POINTS, title, rate}
/* clang-format on */

/* In the order in which they are shown. */
static const MeasureInfo measures[] = {
    {"envy_rate", KIND_ENVY, UNIT_SHARE, "Envy"},
    {"worst_case_risk", KIND_RISK, UNIT_SHARE, "Discrimination risk"},
    {"discrimination_risk", KIND_RISK, UNIT_SHARE, "Discrimination risk"},
    GAP("demographic_parity", "Demographic parity", "selection rate"),
    GAP("equal_opportunity", "Equal opportunity", "true positive rate"),
    GAP("predictive_equality", "Predictive equality", "false positive rate"),
    GAP("equalized_odds", "Equalized odds", NULL),
    GAP("predictive_parity", "Predictive parity", "precision"),
    GAP("accuracy_parity", "Accuracy parity", "accuracy"),
    {"group_envy_rate", KIND_GROUP_ENVY, UNIT_SHARE, "Envy between groups"},
    {"selection_rate", KIND_GROUP_RATE, UNIT_SHARE, "Selection rate"},
    {"impact_ratio", KIND_GROUP_RATE, UNIT_RATIO, "Impact ratio"},
    {"tpr", KIND_GROUP_RATE, UNIT_SHARE, "True positive rate"},
    {"fpr", KIND_GROUP_RATE, UNIT_SHARE, "False positive rate"},
    {"precision", KIND_GROUP_RATE, UNIT_SHARE, "Precision"},
    {"accuracy", KIND_GROUP_RATE, UNIT_SHARE, "Accuracy"},
};

MeasureInfo
measure_info(const char *name)
{
	MeasureInfo info = {name, KIND_OTHER, UNIT_PLAIN};
	int order = 0;

	while (order < (int) lengthof(measures) && strcmp(name, measures[order].name) != 0)
		order++;
	if (order < (int) lengthof(measures))
		info = measures[order];
	info.order = order;
	return info;
}
