# A transport problem with made-up costs.
set Places := 1..170;
var shipped{Places, Places} >= 0;
minimize cost: sum{i in Places, j in Places} ((i * 7919 + j * j * 104729 + i * j) mod 997) * shipped[i, j];
s.t. supply{i in Places}: sum{j in Places} shipped[i, j] <= 60 + i mod 17;
s.t. demand{j in Places}: sum{i in Places} shipped[i, j] >= 50 + j mod 23;
solve;
printf "result %d\n", cost;
end;
