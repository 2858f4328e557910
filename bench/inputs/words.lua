-- Counts, sorts and rewrites made-up words.
local state, seen, words = 1, {}, {}
for _ = 1, 30000 do
    state = state * 48271 % 2147483647
    local word = string.format("%05o", state % 32768):gsub("(.)%1", "%1+")
    if not seen[word] then words[#words + 1] = word end
    seen[word] = (seen[word] or 0) + 1
end
table.sort(words)
for i = 1, #words, 300 do print(words[i], seen[words[i]]) end
