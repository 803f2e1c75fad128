/* ef_neighbors: points with lotteries. A person gets the lottery of the nearest. */
#include "postgres.h"

#include "model/numbers.h"
#include "model/text.h"

static size_t
number_count(const Model *model)
{
	return neighbors_feature_at(model, 0, model->features);
}

static void
finish(Model *model)
{
	for (int point = 0; point < model->parts; point++)
		finish_shares(model->numbers + neighbors_lottery_at(model, point), model->outcomes,
		              "a point's probabilities");
}

static void
read_point(Model *model, int point, const Document *object)
{
	read_numbers(document_require(object, "features"), model->features, "feature",
	             model->numbers + neighbors_feature_at(model, point, 0), model->parts);
	read_numbers(document_require(object, "allocation"), model->outcomes, "outcome",
	             model->numbers + neighbors_lottery_at(model, point), 1);
}

static Model *
read_neighbors(const Document *root, const ModelDetails *details)
{
	List *parts =
	    model_read_parts(root, "points", (const char *[]){"features", "allocation", NULL});
	int outcomes = document_count_numbers(document_require(linitial(parts), "allocation"));
	int features = document_count_numbers(document_require(linitial(parts), "features"));
	Model *model = model_new(MODEL_NEIGHBORS, list_length(parts), outcomes, features, details);

	for (int i = 0; i < model->parts; i++)
		read_point(model, i, list_nth(parts, i));
	return model;
}

static void
write_point(StringInfo text, const Model *model, int point)
{
	write_numbers(text, "{\"features\": ", model->features,
	              model->numbers + neighbors_feature_at(model, point, 0), model->parts);
	write_numbers(text, ", \"allocation\": ", model->outcomes,
	              model->numbers + neighbors_lottery_at(model, point), 1);
	appendStringInfoChar(text, '}');
}

static void
write_neighbors(StringInfo text, const Model *model)
{
	model_write_parts(text, model, write_point);
}

static const double *
nearest_lottery(const Model *model, const double *features)
{
	double squared_distance;
	int point;

	neighbors_find(model, features, &point, &squared_distance);
	return model->numbers + neighbors_lottery_at(model, checked_choice(point));
}

static void
neighbors_lottery(const Model *model, const double *features, const bool *unused, double *lottery)
{
	memcpy(lottery, nearest_lottery(model, features), model->outcomes * sizeof(double));
}

static int
neighbors_draw(const Model *model, const double *features, const bool *unused, double draw)
{
	return pick_share(nearest_lottery(model, features), model->outcomes, draw);
}

static const char *const keys[] = {"version", "points", DETAIL_KEYS, NULL};

const ModelOps neighbors_ops = {.type_name = "ef_neighbors",
                                .parts_name = "points",
                                .max_parts = MODEL_MAX_NUMBERS,
                                .newest_version = MODEL_VERSION,
                                .number_count = number_count,
                                .finish = finish,
                                .keys = keys,
                                .read = read_neighbors,
                                .write = write_neighbors,
                                .lottery = neighbors_lottery,
                                .draw = neighbors_draw};
