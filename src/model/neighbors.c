/* ef_neighbors: points with lotteries. A person gets the lottery of the nearest. */
#include "postgres.h"

#include "model/kind.h"
#include "model/numbers.h"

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
read_shape(const Document *point, int *outcomes, int *features)
{
	*outcomes = document_count_numbers(document_require(point, "allocation"));
	*features = document_count_numbers(document_require(point, "features"));
}

static void
read_point(Model *model, int point, const Document *object)
{
	read_numbers(document_require(object, "features"), model->features, "feature",
	             model->numbers + neighbors_feature_at(model, point, 0), model->parts);
	read_numbers(document_require(object, "allocation"), model->outcomes, "outcome",
	             model->numbers + neighbors_lottery_at(model, point), 1);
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

static const double *
nearest_lottery(const Model *model, const double *features)
{
	double squared_distance;
	int point;

	neighbors_find(model, features, &point, &squared_distance);
	return model->numbers + neighbors_lottery_at(model, checked_choice(point));
}

static void
neighbors_lottery(const Model *model, const double *features, double *lottery)
{
	memcpy(lottery, nearest_lottery(model, features), model->outcomes * sizeof(double));
}

static int
neighbors_draw(const Model *model, const double *features, double draw)
{
	return pick_share(nearest_lottery(model, features), model->outcomes, draw);
}

static const char *const point_keys[] = {"features", "allocation", NULL};

const ModelOps neighbors_ops = {.type_name = "ef_neighbors",
                                .parts_name = "points",
                                .part_keys = point_keys,
                                .max_parts = MODEL_MAX_NUMBERS,
                                .number_count = number_count,
                                .finish = finish,
                                .read_shape = read_shape,
                                .read_part = read_point,
                                .write_part = write_point,
                                .lottery = neighbors_lottery,
                                .draw = neighbors_draw};
