/* Until src/risk/values.h includes pg/dictionary.h itself. */
#include "pg/dictionary.h"
