// Lists what can be counted, and counts a repeated region with a scope guard.
//
//     c++ scope.cpp $(pkg-config --cflags --libs pmuscope)

#include <algorithm>
#include <iostream>
#include <memory>
#include <pmuscope.h>
#include <stdexcept>
#include <vector>

namespace {

void check(PmuscopeStatus status)
{
    if (status != PMUSCOPE_STATUS_OK)
        throw std::runtime_error(pmuscope_last_error());
}

class Lap {
public:
    explicit Lap(PmuscopeRegion *region) : region_(region) { check(pmuscope_start(region)); }
    Lap(const Lap &) = delete;
    Lap &operator=(const Lap &) = delete;
    ~Lap() { pmuscope_stop(region_); }

private:
    PmuscopeRegion *region_;
};

} // namespace

int main()
{
    int events = 0;
    auto tally = [](void *count, PmuscopeKind kind, const char *, const char *) {
        *static_cast<int *>(count) += kind == PMUSCOPE_KIND_EVENT;
    };
    check(pmuscope_list(tally, &events));
    std::cout << events << " events here\n";

    PmuscopeRegion *opened;
    check(pmuscope_open("task-clock", "", &opened));
    std::unique_ptr<PmuscopeRegion, decltype(&pmuscope_close)> region(opened, pmuscope_close);
    for (unsigned round = 1; round <= 10; round++) {
        std::vector<unsigned> numbers(10000);
        std::generate(numbers.begin(), numbers.end(), [n = round]() mutable { return n *= 69069; });
        Lap lap(region.get());
        std::sort(numbers.begin(), numbers.end());
    }

    PmuscopeResults *read;
    check(pmuscope_read(region.get(), &read));
    std::unique_ptr<PmuscopeResults, decltype(&pmuscope_results_free)> results(read, pmuscope_results_free);
    if (pmuscope_row_trust(read, 0) == PMUSCOPE_TRUST_MISSING)
        throw std::runtime_error(pmuscope_row_notes(read, 0));
    std::cout << "sorting took " << pmuscope_row_value(read, 0) << ' ' << pmuscope_row_unit(read, 0) << '\n';
}
