# The tables of docs/adaptive.md, for bench_adaptive.py. They keep their publishers' terms, and don't ship.
# Each was cut to at most 3,000 rows. A comment names the GitHub repository that it came from.
ames_kaggle.csv.xz: {target: SalePrice}  # aiplanethub/Datasets
avocado.csv.xz: {target: AveragePrice}  # aiplanethub/Datasets
bank.csv.xz: {target: deposit}  # pycaret/datasets
beer.csv.xz: {target: Consumo de cerveja (litros)}  # FGalvao77/datasets
bengaluru.csv.xz: {target: price}  # aiplanethub/Datasets
bigmart.csv.xz: {target: Item_Outlet_Sales}  # FGalvao77/datasets
bike_hour.csv.xz: {target: cnt}  # aiplanethub/Datasets
cardekho.csv.xz: {target: Selling_Price}  # YBI-Foundation/Dataset
chickweight.csv.xz: {target: weight, groups: Chick}  # vincentarelbundock/Rdatasets
ckd.csv.xz: {target: classification}  # aiplanethub/Datasets
concrete.xls: {target: last}  # FGalvao77/datasets
diamonds.csv.xz: {target: price}  # mwaskom/seaborn-data
hotel_rates.csv.xz: {target: avg_price_per_room, keep: [arrival_date, arrival_date_num]}  # vincentarelbundock/Rdatasets
insurance.csv.xz: {target: charges}  # stedy/Machine-Learning-with-R-datasets
kc_house.csv.xz: {target: Price}  # YBI-Foundation/Dataset
loan.csv.xz: {target: Loan_Status}  # YBI-Foundation/Dataset
metro.csv.xz: {target: traffic_volume}  # harshbaberwal21/Metro-Interstate-Traffic-Analysis
mpg.csv.xz: {target: mpg}  # mwaskom/seaborn-data
parkinsons.csv.xz: {target: total_UPDRS}  # pycaret/datasets
penguins_raw.csv.xz: {target: Species}  # vincentarelbundock/Rdatasets
redwine.csv.xz: {target: quality}  # FGalvao77/datasets
sleepstudy.csv.xz: {target: Reaction}  # vincentarelbundock/Rdatasets
stroke.csv.xz: {target: stroke}  # ViaKepesi/kaggle_healthcare_dataset_stroke_data
students.csv.xz: {target: math score}  # YBI-Foundation/Dataset
supermarket.csv.xz: {target: Rating}  # FGalvao77/datasets
telco.csv.xz: {target: Churn}  # FGalvao77/datasets
