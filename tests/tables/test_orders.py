"""Logs of orders become one row a customer."""

import html
import json

import numpy as np
import pandas as pd
import pytest

from tests.tables.test_reading import read
from twinclust import Segmenter
from twinclust.tables import TableError, read_table
from twinclust.tables.orders import FREQUENCY, RECENCY, SPEND, TENURE, OrderLog, find_orders, roll_up
from twinclust.tables.samples import sample_customers, sample_orders

MEASURES = [RECENCY, FREQUENCY, SPEND, TENURE]
LOG = sample_orders(60)


def rolled(frame, per=None, **options):
    log = OrderLog.from_json(json.loads(json.dumps(find_orders(frame, per, **options).to_json())))
    return roll_up(frame, log).frame.set_index(log.customer)


def by_hand(lines, columns):
    return rolled(pd.DataFrame([line.split(",") for line in lines], columns=columns.split(",")), "who")


def test_lines_make_orders_and_refunds_only_lower_the_spend():
    lines = [
        "ann,A1,2024-01-01,10",
        "ann,A1,2024-01-01,5.5",
        "ann,A2,2024-01-01,4",
        "ann,A3,2024-01-21,20",
        "ann,A3,2024-01-29,(20)",
        "bob,B1,2024-01-31,0",
        "cy,C1,2024-01-30,-7",
        ",D1,2024-01-02,99",
    ]
    customers = by_hand(lines, "who,Order ID,Date,Amount")[MEASURES].astype(float)
    np.testing.assert_array_equal(customers, [[10, 3, 19.5, 30], [0, 1, 0, 0], [np.nan, 0, -7, np.nan]])
    assert by_hand(lines, "who,note,Date,Amount")[FREQUENCY].tolist() == [2, 1, 0]


def test_a_price_is_multiplied_and_a_negative_quantity_is_a_refund():
    lines = ["ann,2024-01-01,3,2.5", "ann,2024-01-05,-1,2.5", "bob,2024-01-02,2,10"]
    customers = by_hand(lines, "who,InvoiceDate,Quantity,UnitPrice")
    assert customers[[SPEND, FREQUENCY, "Total Quantity"]].to_numpy().tolist() == [[5, 1, 2], [20, 1, 2]]


def test_words_can_mark_refunds_and_cancelled_orders():
    lines = ["ann,2024-01-01,30,Sale", "ann,2024-01-05,10,Refund", "ann,2024-01-09,50,Cancelled"]
    assert by_hand(lines, "who,Date,Total,Type")[MEASURES].to_numpy().tolist() == [[8, 1, 20, 8]]


@pytest.mark.parametrize(("no", "yes"), [("No", "Yes"), ("0", "1"), ("FALSE", "TRUE"), ("", "x")])
@pytest.mark.parametrize(
    ("name", "undoes"),
    [("Returned", True), ("is_cancelled", True), ("Order refunded?", True), ("Can be returned", False)],
)
def test_a_yes_under_returned_undoes_its_line(name, undoes, no, yes):
    bought = LOG[LOG["Amount"] > 0]
    flagged = np.arange(len(bought)) % 5 == 4
    found = rolled(bought.assign(**{name: np.where(flagged, yes, no)}))
    assert found[SPEND].sum() == pytest.approx(bought["Amount"][~(flagged & undoes)].sum())


def test_an_orders_total_on_each_of_its_lines_counts_once():
    bought = LOG[LOG["Amount"] > 0]
    repeated = bought.assign(Amount=bought.groupby("Order ID")["Amount"].transform("sum").round(2))
    np.testing.assert_allclose(rolled(repeated)[SPEND], rolled(bought)[SPEND])
    # A later log may be too short to show the habit, and a refund may stand on an order's first line only.
    log = repeated.assign(**{"Amount refunded": 1.0 * ~repeated["Order ID"].duplicated()})
    order = log[log["Order ID"] == log["Order ID"].mode()[0]]
    assert roll_up(order, find_orders(log)).frame[SPEND][0] == pytest.approx(order["Amount"].iloc[0] - 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_are_those_of_a_plain_group_by_in_any_order(seed):
    log = sample_orders(40, seed)
    days = (pd.to_datetime(log["Date"]).max() - pd.to_datetime(log["Date"])).dt.days
    bought = log.assign(days=days)[log["Amount"] > 0].groupby("Customer ID")
    spend = log.groupby("Customer ID")["Amount"].sum()
    expected = [bought["days"].min(), bought["Order ID"].nunique(), spend, bought["days"].max()]
    shuffled = log.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    np.testing.assert_allclose(rolled(log).sort_index()[MEASURES].astype(float), pd.concat(expected, axis=1))
    pd.testing.assert_frame_equal(rolled(shuffled).sort_index(), rolled(log).sort_index(), check_like=True)


def test_other_columns_are_kept_summarised_or_dropped():
    log = LOG.assign(Rating=np.arange(len(LOG)) % 5 + 1, Note=[f"left at door {i}" for i in range(len(LOG))])
    customers = rolled(log)
    assert list(customers) == [*MEASURES, "Average Rating", "Usual Product", "Region"]
    first = log[log["Customer ID"] == customers.index[0]]
    assert customers["Average Rating"].iloc[0] == round(first["Rating"].mean(), 4)
    assert customers["Usual Product"].iloc[0] in first["Product"].mode().tolist()
    assert "Note" in rolled(log, ignore=["note"])


@pytest.mark.parametrize("name", ["Kundennr", "user_id", "ID cliente", "客户编号", "Customer"])
def test_a_log_is_recognised(name):
    assert find_orders(LOG.drop(columns="Order ID").rename(columns={"Customer ID": name})).customer == name


def test_a_table_of_customers_is_no_log():
    customers = sample_customers(200).assign(Joined=pd.date_range("2024-01-01", periods=200))
    assert find_orders(customers) is None
    assert find_orders(pd.concat([customers, customers[:50]])) is None
    assert find_orders(customers.assign(**{"Customer ID": None, "Employee ID": np.arange(200) % 20})) is None
    assert find_orders(LOG, "row") is None


def test_a_few_customers_roll_up_as_they_did_in_the_whole_log():
    log, few = find_orders(LOG), LOG[LOG["Customer ID"] == "C00003"]
    customers = roll_up(few.rename(columns=str.lower), log)
    assert customers.frame[MEASURES].iloc[0].tolist() == rolled(LOG).loc["C00003", MEASURES].tolist()
    assert log.fits(few) and not log.fits(customers.frame)


def test_a_european_log_keeps_its_decimal_commas(tmp_path):
    european = LOG.assign(Date=pd.to_datetime(LOG["Date"]).dt.strftime("%d.%m.%Y"))
    customers = rolled(read(tmp_path, european.to_csv(sep=";", decimal=",", index=False)).cells)
    assert customers[RECENCY].tolist() == rolled(LOG)[RECENCY].tolist()
    assert [float(cell.replace(",", ".")) for cell in customers[SPEND]] == rolled(LOG)[SPEND].tolist()


def test_amounts_in_several_currencies_are_not_added():
    mixed = LOG.assign(Currency=np.resize(["USD", "EUR"], len(LOG)))
    for first_month in (mixed, LOG.assign(Currency="USD")):
        with pytest.raises(TableError, match="several currencies"):
            roll_up(mixed, find_orders(first_month))


@pytest.mark.parametrize("stored", [None, {}, OrderLog("id").to_json() | {"days": "7"}])
def test_a_damaged_description_is_refused(stored):
    with pytest.raises(TableError, match="damaged"):
        OrderLog.from_json(stored)


def test_cdnow(shared):
    customers = rolled(read_table(shared / "tables/cdnow_orders.txt").cells)
    assert len(customers) == 23_570 and customers[SPEND].sum() == pytest.approx(2_500_315.63)
    assert customers.loc["00002"].tolist() == [534, 1, 89, 534, 6]


def test_a_status_on_an_orders_first_line_holds_for_its_other_lines():
    lines = ["ann,2024-01-01,30,paid", "ann,2024-01-01,,", "ann,2024-01-09,50,refunded", "ann,2024-01-09,,"]
    assert by_hand(lines, "who,Date,Total,Status")[MEASURES].to_numpy().tolist() == [[8, 1, 30, 8]]


def test_columns_joined_from_the_customers_record_are_not_the_orders_amount_or_items():
    record = LOG.groupby("Customer ID")["Amount"]
    joined = LOG.assign(
        **{"Total spent": record.transform("sum"), "Number of visits": record.transform("size")}
    )
    for log in (joined, joined.rename(columns={"Amount": "Price"})):
        np.testing.assert_array_equal(rolled(log)[SPEND], rolled(LOG)[SPEND])


@pytest.mark.parametrize("absent", ["Date", "Amount"])
def test_order_numbers_make_a_log_of_one_that_lacks_dates_or_amounts(absent):
    log = LOG[LOG["Amount"] > 0]
    assert rolled(log.drop(columns=absent))[FREQUENCY].equals(rolled(log)[FREQUENCY])


def test_a_tills_number_for_guests_is_no_customer():
    numbered = LOG.assign(**{"Customer ID": pd.factorize(LOG["Customer ID"])[0]})
    assert 0 in rolled(numbered).index
    assert 0 not in rolled(pd.concat([numbered, numbered.assign(**{"Customer ID": 0})])).index


def test_customers_who_repeat_in_another_table_are_remarked_on():
    customers = sample_customers(100)
    notes = Segmenter(2).fit(pd.concat([customers, customers[:30]])).notes_
    assert notes[0].startswith("'Customer ID' has 100 customers in 130 rows")


def test_monthly_snapshots_are_shaped_by_more_than_their_amount():
    customers = sample_customers(100).rename(columns={"Order value": "Amount"})
    months = pd.concat([customers.assign(Month=f"2024-0{month}-01") for month in (1, 2, 3)])
    assert "Age" in Segmenter(2, per="auto").fit(months).findings_.preparation.names


def test_the_pages_name_the_logs_own_columns():
    segmenter = Segmenter(2, per="auto").fit(LOG)
    for page in (segmenter.report(), segmenter.compare(LOG).report()):
        assert "Spend adds up 'Amount'" in html.unescape(page)


def test_a_ledger_whose_purchases_are_negative_reads_as_the_shops_log():
    assert rolled(LOG.assign(Amount=-LOG["Amount"])).equals(rolled(LOG))


def test_a_column_of_refunded_amounts_lowers_the_spend():
    lines = ["ann,2024-01-01,30,5,paid", "ann,2024-01-05,10,,paid", "ann,2024-01-09,50,50,refunded"]
    lines += ["bob,2024-01-02,20,0,paid"]
    assert by_hand(lines, "who,Date,Amount,Amount Refunded,Status")[SPEND].tolist() == [35, 20]


BOUGHT = LOG[LOG["Amount"] > 0]
ITEMS = np.arange(len(BOUGHT)) % 4 + 1
PRICES, OTHER = BOUGHT["Amount"], np.random.default_rng(0).uniform(1, 9, len(BOUGHT)).round(2)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Amount": PRICES * ITEMS, "Total weight": OTHER}, {}),
        ({"Price": PRICES, "Quantity": ITEMS, "Total points": OTHER, "Units in stock": ITEMS[::-1]}, {}),
        ({"Net price": PRICES, "Quantity": ITEMS}, {}),
        ({"Net price": PRICES * ITEMS, "Quantity": ITEMS}, {}),
        ({"Extended price": PRICES * ITEMS, "Quantity": ITEMS}, {}),
        ({"Net": PRICES * ITEMS, "Gross": PRICES * ITEMS * 1.2, "Processed": "2020-01-01"}, {}),
        ({"Total incl. VAT": PRICES * ITEMS, "VAT": OTHER}, {"amount": "Total incl. VAT"}),
        ({"Amount": PRICES * ITEMS, "Plan": np.where(BOUGHT["Region"] == "North", "Cancelled", "Live")}, {}),
    ],
)
def test_the_spend_is_found_among_other_columns_in_any_order(columns, options):
    log = BOUGHT.drop(columns="Amount").assign(**columns)
    expected = (PRICES * ITEMS).groupby(log["Customer ID"]).sum()
    for frame in (log, log.iloc[::-1, ::-1]):
        np.testing.assert_allclose(rolled(frame, **options)[SPEND].sort_index(), expected)


def test_a_measurement_is_no_spend():
    assert SPEND not in rolled(BOUGHT.drop(columns="Amount").assign(Weight=OTHER.round(1)))


def test_a_refunded_order_is_not_taken_off_twice():
    lines = ["ann,A1,30,paid", "ann,A2,50,refunded", "ann,A2,-50,refunded"]
    lines += ["bob,B1,10,cancelled", "bob,B1,20,paid", "bob,B1,-5,refunded"]
    assert by_hand(lines, "who,Order ID,Amount,Status")[SPEND].tolist() == [30, 15]


def test_a_refund_under_its_own_number_is_matched_by_its_amount():
    lines = ["ann,A1,30,paid", "ann,A2,50,refunded", "ann,R1,-50,refund"]
    lines += ["bob,B1,20,failed", "bob,B2,20,paid", "bob,R2,-20,refund"]
    lines += ["cy,C1,10,cancelled", "cy,C2,40,paid", "cy,C2,-10,refund"]
    assert by_hand(lines, "who,Order ID,Amount,Status")[SPEND].tolist() == [30, 0, 30]


def test_one_column_may_mark_the_refunds_and_another_the_failures():
    lines = ["ann,A1,30,Sale,done", "ann,A2,10,Refund,done", "ann,A3,50,Sale,failed"]
    assert by_hand(lines, "who,Order ID,Amount,Type,Status")[SPEND].tolist() == [20]


def test_a_refunds_total_on_each_of_its_lines_counts_once():
    repeated = BOUGHT.assign(Amount=BOUGHT.groupby("Order ID")["Amount"].transform("sum").round(2))
    refunds = repeated[repeated["Customer ID"] == repeated["Customer ID"].mode()[0]]
    spend = rolled(pd.concat([repeated, refunds.assign(Amount=-refunds["Amount"])]))[SPEND]
    assert spend[refunds["Customer ID"].iloc[0]] == 0


def test_the_latest_of_one_days_values_does_not_follow_the_order_of_rows():
    log = LOG.assign(Left=np.resize(["no", "yes"], len(LOG)))
    first, second = (rolled(each, outcomes=["Left"])["Left"].sort_index() for each in (log, log[::-1]))
    assert first.equals(second)


def test_options_may_name_the_logs_own_columns():
    fitted = Segmenter(2, per="auto", outcome="amount", amount="Amount", use=["Date", "Product"]).fit(LOG)
    assert fitted.findings_.preparation.names == [RECENCY, "Usual Product"]
    assert fitted.findings_.outcomes[0].overall == pytest.approx(LOG["Amount"].sum() / 60)
    assert fitted.findings_.amount.name == SPEND
