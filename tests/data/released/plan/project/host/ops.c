#include "tile.h"
int answer(void) { return 42; }
