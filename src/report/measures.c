#include "postgres.h"

#include "report/measures.h"

/* clang-format off */
#define GAP(name, title, question) \
	{name "_ratio", KIND_GAP, UNIT_RATIO, title, question}, \
	{name "_difference", KIND_GAP, UNIT_POINTS, title, question}
/* clang-format on */

#define RISK_QUESTION "Does the decision depend on who someone is?"

/* In the order in which they are shown. */
static const MeasureInfo measures[] = {
    {"envy_rate", KIND_ENVY, UNIT_SHARE, "Envy", "Do people prefer what others get?"},
    {"worst_case_risk", KIND_RISK, UNIT_SHARE, "Discrimination risk", RISK_QUESTION},
    {"discrimination_risk", KIND_RISK, UNIT_SHARE, "Discrimination risk", RISK_QUESTION},
    GAP("demographic_parity", "Demographic parity", "Are the groups selected equally often?"),
    GAP("equal_opportunity", "Equal opportunity", "Are real positives found equally often?"),
    GAP("predictive_equality", "Predictive equality", "Are false alarms equally common?"),
    GAP("equalized_odds", "Equalized odds", "Are both kinds of error equally common?"),
    GAP("predictive_parity", "Predictive parity",
        "Is a selection right equally often in each group?"),
    GAP("accuracy_parity", "Accuracy parity", "Is the decision right equally often in each group?"),
    {"group_envy_rate", KIND_GROUP_ENVY, UNIT_SHARE, "Envy between groups",
     "Does one group prefer what another gets?"},
    {"selection_rate", KIND_GROUP_RATE, UNIT_SHARE, "Selection rate", ""},
    {"impact_ratio", KIND_GROUP_RATE, UNIT_RATIO, "Impact ratio", ""},
    {"tpr", KIND_GROUP_RATE, UNIT_SHARE, "True positive rate", ""},
    {"fpr", KIND_GROUP_RATE, UNIT_SHARE, "False positive rate", ""},
    {"precision", KIND_GROUP_RATE, UNIT_SHARE, "Precision", ""},
    {"accuracy", KIND_GROUP_RATE, UNIT_SHARE, "Accuracy", ""},
};

MeasureInfo
measure_info(const char *name)
{
	MeasureInfo info = {name, KIND_OTHER, UNIT_PLAIN, "", ""};
	int order = 0;

	while (order < (int) lengthof(measures) && strcmp(name, measures[order].name) != 0)
		order++;
	if (order < (int) lengthof(measures))
		info = measures[order];
	info.order = order;
	return info;
}
