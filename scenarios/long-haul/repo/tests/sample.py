from stall.sales import read

SALES = read(
    [
        "2026-03-02,plums,3,450",
        "2026-03-02,apples,10,2000",
        "2026-03-07,figs,1,90",
        "2026-03-08,plums,12,1800",
        "2026-03-07,apples,2,500",
        "2026-04-01,leeks,5,1000",
        "2026-03-02,plums,1,160",
    ]
)
