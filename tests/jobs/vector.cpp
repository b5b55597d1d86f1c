// Grows until an allocation fails.
#include <vector>

int main()
{
    std::vector<std::vector<char>> chunks;
    while (chunks.size() < 500)
        chunks.emplace_back(8 << 20, 'x');
}
