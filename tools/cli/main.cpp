#include <tercel/policy.h>

int main(int argc, char** argv) { return tercel::policy::run_tercel(argc, argv, {}); }
