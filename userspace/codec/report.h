#pragma once

#include "codec/declare.h"
#include "model/report.h"

namespace leakwatch {

LEAKWATCH_DECLARE_JSON(Frame);
LEAKWATCH_DECLARE_JSON(Stack);
LEAKWATCH_DECLARE_JSON(Cause);
LEAKWATCH_DECLARE_JSON(Finding);
LEAKWATCH_DECLARE_JSON(Point);
LEAKWATCH_DECLARE_JSON(Job);
LEAKWATCH_DECLARE_JSON(RunnerView);
LEAKWATCH_DECLARE_JSON(Parallelism);
LEAKWATCH_DECLARE_JSON(Shard);
LEAKWATCH_DECLARE_JSON(Run);
LEAKWATCH_DECLARE_JSON(Test);
LEAKWATCH_DECLARE_JSON(Ending);
LEAKWATCH_DECLARE_JSON(Process);
LEAKWATCH_DECLARE_JSON(SharedMemory);
LEAKWATCH_DECLARE_JSON(Worker);
LEAKWATCH_DECLARE_JSON(LeftFile);
LEAKWATCH_DECLARE_JSON(Container);
LEAKWATCH_DECLARE_JSON(TestLeftover);
LEAKWATCH_DECLARE_JSON(Report);

// The same JSON without the cost of a tree in between. A run can have 500,000 tests.
void append_json(std::string& text, const Test& test);

}  // namespace leakwatch
