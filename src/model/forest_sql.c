/* Scoring with a forest: ef_scores, ef_score, ef_predict and ef_votes; and ef_subset. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"

#include "core/base/limits.h"
#include "model/argument.h"
#include "model/forest.h"
#include "pg/job.h"
#include "pg/json.h"
#include "pg/vector.h"

/* Returns the scorer, with the row's leaves. */
static inline const Scorer *
walk(FunctionCallInfo fcinfo)
{
	Vector features;

	vector_read_with_gaps(&features, PG_GETARG_DATUM(1), "features");

	const CompiledModel *model = compiled_argument(fcinfo);

	check_feature_count(model->outline, features.length);
	return compiled_walk(model, features.values);
}

PG_FUNCTION_INFO_V1(ef_scores);
Datum
ef_scores(PG_FUNCTION_ARGS)
{
	const Scorer *scorer = walk(fcinfo);
	ArrayType *scores = vector_new_array(forest_outcomes(&scorer->forest));

	scorer_margins(scorer, (double *) ARR_DATA_PTR(scores));
	forest_apply_link(&scorer->forest, (double *) ARR_DATA_PTR(scores));
	PG_RETURN_POINTER(scores);
}

PG_FUNCTION_INFO_V1(ef_score);
Datum
ef_score(PG_FUNCTION_ARGS)
{
	const Scorer *scorer = walk(fcinfo);
	const Forest *forest = &scorer->forest;
	double scores[2];

	if (forest_outcomes(forest) != 1 + forest->has_classes)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the model has %d %s, so it has no single score", forest->outputs,
		               forest->has_classes ? "classes" : "outputs"),
		        errhint("Take an element of ef_scores()."));
	scorer_margins(scorer, scores);
	forest_apply_link(forest, scores);
	PG_RETURN_FLOAT8(scores[forest->has_classes]);
}

PG_FUNCTION_INFO_V1(ef_predict_class);
Datum
ef_predict_class(PG_FUNCTION_ARGS)
{
	const Scorer *scorer = walk(fcinfo);
	double margins[MAX_OUTCOMES];

	if (!scorer->forest.has_classes)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the model predicts numbers, and has no classes"),
		        errhint("Use ef_score() or ef_scores(). To audit it, give a threshold."));
	scorer_margins(scorer, margins);
	PG_RETURN_INT32(forest_class(&scorer->forest, margins) + 1);
}

static void
check_has_voters(const Forest *forest)
{
	if (!forest_has_voters(forest))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the trees of this model do not vote"),
		        errdetail("Only those of a random forest, bagging or AdaBoost for classes are each "
		                  "a classifier."));
}

PG_FUNCTION_INFO_V1(ef_votes);
Datum
ef_votes(PG_FUNCTION_ARGS)
{
	const Scorer *scorer = walk(fcinfo);
	Datum *votes = palloc(scorer->forest.count * sizeof(Datum));

	check_has_voters(&scorer->forest);
	for (int i = 0; i < scorer->forest.count; i++)
		votes[i] = Int32GetDatum(scorer_vote(scorer, i) + 1);
	PG_RETURN_POINTER(
	    construct_array(votes, scorer->forest.count, INT4OID, sizeof(int32), true, TYPALIGN_INT));
}

/* A weight for each tree, the largest 1. No list of distinct positions can pass for weights. */
static double *
member_weights(const Vector *members, int trees)
{
	double *weights = WORK_ALLOC(double, trees);
	bool are_weights = members->length == trees && members->magnitude <= 1;

	vector_check_not_negative(members, "members");
	for (int i = 0; i < members->length; i++)
	{
		double member = members->values[i];

		if (are_weights && members->magnitude > 0)
			weights[i] = member / members->magnitude;
		else if (member >= 1 && member <= trees && member == floor(member) &&
		         weights[(int) member - 1] == 0)
			weights[(int) member - 1] = 1;
		else
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("members must be distinct positions from 1 to %d, or %d weights of at "
			               "most 1 that are not all 0",
			               trees, trees),
			        errhint("Pass the column weights of prune_ensemble()."));
	}
	return weights;
}

/* prune_ensemble() judged a plain vote, so each leaf becomes all for its class. */
static Forest
voters_of(const Forest *forest, const double *weights)
{
	int classes = forest_outcomes(forest);
	double *one_hot = WORK_ALLOC(double, 2 * (size_t) classes);
	Forest voters = {forest->features,
	                 classes,
	                 LINK_IDENTITY,
	                 true,
	                 true,
	                 true,
	                 forest->rounds_features,
	                 WORK_ALLOC(double, classes)};

	one_hot[classes] = 1;
	for (int i = 0; i < forest->count; i++)
	{
		Tree tree = forest->trees[i];

		if (weights[i] == 0)
			continue;
		for (TreeNode *node = tree.nodes; node < tree.nodes + tree.count; node++)
		{
			work_check_interrupts();
			if (node->left == NO_CHILD)
				node->numbers = one_hot + classes - leaf_class(forest, node->numbers, 1);
		}
		*forest_add_tree(&voters, 0, 0) = (Tree){tree.nodes, tree.count, 0, weights[i]};
	}
	return voters;
}

PG_FUNCTION_INFO_V1(ef_subset);
Datum
ef_subset(PG_FUNCTION_ARGS)
{
	Job job = job_begin();
	const Model *model = model_argument(fcinfo);
	Forest forest = model_trees(model);
	ModelDetails details = model_read_details(model);
	JsonBuilder json = {};
	Vector members;

	check_has_voters(&forest);
	if (!vector_read(&members, PG_GETARG_DATUM(1), "members"))
		reject_null_element("members");

	const double *weights = member_weights(&members, forest.count);
	Forest voters = voters_of(&forest, weights);

	json_open_object(&json, NULL);
	json_open_array(&json, "members");
	for (int i = 0; i < forest.count; i++)
		if (weights[i] > 0)
			json_add_integer(&json, NULL, i + 1);
	json_close_array(&json);
	json_close_object(&json);
	details.training = json_finish(&json);
	return job_end_with(&job, model_finish(forest_to_model(&voters, &details)));
}
