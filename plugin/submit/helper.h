/* In sbatch: puts a question to retryd-size, and waits half a second for the answer at most. */
#pragma once

#include "common/size_request.h"

bool helper_ask(const struct size_request *request, struct size_answer *answer,
                struct error *error);
