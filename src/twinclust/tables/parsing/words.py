"""Every list of words that reading a table consults. Values decide; a word only breaks a tie.

To teach twinclust another language, add to these lists.
"""

import re
from collections.abc import Collection
from functools import lru_cache


def _words(text: str) -> tuple[str, ...]:
    """Entries are parted by spaces, and `_` is a space inside one."""
    return tuple(word.replace("_", " ") for word in text.split())


# In columns' names
CUSTOMER = _words(
    "customer cust client buyer shopper purchaser cliente kunde kunden kund klant klanten "
    "klient asiakas 客户 会员 顧客"
)
PERSON = CUSTOMER + _words(
    "user member respondent participant subscriber contact account acct employee patient "
    "student guest donor person household cardholder loyalty 用户"
)
STAFF = _words("employee staff rep agent manager owner cashier seller vendor supplier by")
ORDER = _words(
    "order invoice transaction txn receipt purchase basket bill booking bestell bestellung "
    "auftrag rechnung commande facture pedido factura ordine 订单"
)
ID = _words(
    "id uuid guid key rownames code codigo código iban sku ean ref reference ssn 编号 序号 号码 编码 "
    "会员号 卡号 账号 单号 工号 学号"
)
NUMBER_OF = _words("no nr num number nummer numero número numéro 号")
NUMBERED = (*PERSON, *ORDER, *_words("row sample card policy phone mobile serial ticket"))
ROW_LABEL = (*PERSON, *_words("company no nr index"))
NAME = _words("name nom nombre nome naam namn 姓名")
NAME_PART = (*PERSON, *_words("first last full given family sur billing shipping vor nach"))
EMAIL = _words("email e_mail mail email_address 邮箱")
ADDRESS = _words("street address address_line addr strasse adresse dirección 地址")
POSTCODE = _words("zip zipcode postcode pincode postal plz postleitzahl cep 邮编")
PHONE = _words(
    "telephone téléphone telefon telefono teléfono phone tel mobile cell handy whatsapp fax 手机 电话"
)
CODE = _words(
    "id code region channel type category class group segment status zone branch store country "
    "state gender sex department district cluster filiale kanal geschlecht 地区 渠道 类型 类别 性别 门店"
)
DATE = _words("date dt dob birthday joined created updated signup since timestamp fecha datum 日期")
LATER = _words("ship shipped shipping delivery delivered due paid updated modified refund return cancelled")
CURRENCY = _words("currency currency_code währung devise moneda 币种")
RANK = _words("rank ranking rang 排名")
LIFE_EVENT = _words(  # dates that say what a customer is like
    "last latest first signup sign_up joined join since birth birthday dob born registered registration "
    "enrolled opened customer member"
)
# Stems, in the names of two-valued columns and of numbers.
OUTCOME = _words(
    "churn attrit cancel renew response respond converted conversion exited claim clm default "
    "fraud surviv 流失"
)
OUTCOME_AMOUNT = _words("claim clm payout churn")
SPEND = _words(
    "spend spent spending revenue sales monetary charges purchases turnover amount amt premium "
    "profit ltv clv umsatz betrag montant importe 金额 销售额"
)
NOT_SUMMED = _words(
    "avg average mean median max min per score rate ratio share percent pct frequency num number count trx "
    "price log lag days last"
)
ORDER_VALUE = (*SPEND, *_words("total subtotal value paid net gross summe valor importo bedrag belopp kwota"))
PRICE = _words("price unit preis einzelpreis prix precio preço prezzo prijs pris cena 单价")
QUANTITY = _words("quantity qty units items number_of menge anzahl quantité cantidad quantidade aantal 数量")
NOT_SPEND = _words(
    "tax vat discount shipping freight cost profit margin fee tip refund refunded balance lifetime income "
    "salary count ltv clv"
)

# A survey platform's own columns: those that give it away, and those that count only beside them.
PLATFORMS = {
    "Qualtrics": (
        _words("duration_in_seconds recorded_date location_latitude recipient_email external_reference"),
        _words(
            "start_date end_date status ip_address progress finished response_id response_type "
            "user_language location_longitude location_accuracy distribution_channel recipient_last_name "
            "recipient_first_name external_data_reference q_recaptcha_score q_relevant_id_duplicate_score "
            "q_relevant_id_fraud_score"
        ),
    ),
    "SurveyMonkey": (
        _words("collector_id"),
        _words("respondent_id start_date end_date ip_address custom_data"),
    ),
    "Microsoft Forms": (_words("completion_time"), _words("start_time last_modified_time")),
    "Typeform": (_words("network_id submit_date_utc"), _words("start_date_utc stage_date_utc response_type")),
    "LimeSurvey": (
        _words("lastpage startlanguage start_language"),
        _words("submitdate startdate datestamp seed last_page date_submitted date_started interviewtime"),
    ),
    "Alchemer": (
        _words("time_started"),
        _words("date_submitted status longitude latitude country city state_region postal language"),
    ),
}
TIMING = _words("first_click last_click page_submit click_count")  # after a question's own name

# In cells
NO_NUMBER = _words(
    "none nil unknown missing not_available not_applicable not_sure tbd inf -inf +inf infinity "
    "-infinity no_answer no_opinion don't_know don’t_know dont_know do_not_know i_don't_know "
    "i_don’t_know i_do_not_know prefer_not_to_say prefer_not_to_answer k.a. k._a. 无 未知 不详 "
    "(blank) (empty) (none) (not_set)"
)
YES = _words("x ✓ ✔ 1 yes y true checked selected ja 是")
NO = _words("0 no n false unchecked not_selected nein 否")
NOTHING = _words("none never zero")
WORLD_REGIONS = _words("EMEA APAC LATAM AMER APJ")
NOBODY = _words("guest anonymous walk-in")
TOTAL = _words(
    "total totals subtotal sum summe gesamt ergebnis totaal totale overall 合计 总计 小计 汇总 合計 итого"
)
STATISTIC = _words(
    "average avg mean median count n min minimum max maximum std stdev sd mittelwert moyenne 平均"
)
REFUND = _words("refund return credit_note credit_memo chargeback gutschrift retoure remboursement 退款 退货")
VOID = _words("refunded returned cancelled canceled void voided failed storniert annulé cancelado 已取消")
DEBIT, CREDIT = _words("DR Dr dr DB debit Debit"), _words("CR Cr cr credit Credit")
CURRENCIES = _words(
    "元 円 zł Kč kr kr. Rs Rs. R RM Rp Ft lei TL USD EUR GBP CHF JPY CNY RMB INR CAD AUD NZD SGD "
    "HKD BRL MXN ZAR AED SEK NOK DKK PLN CZK HUF"
)
MEASURES = _words(
    "m mm cm km g mg kg lb lbs oz ft mi ml kWh °C °F m2 h min year years yr yrs month months "
    "day days pcs unit units Jahre Tage Stk Stk. 次 岁 天 件 个 人 笔 单 分"
)
# How each month's name begins.
MONTHS = [
    _words(starts)
    for starts in (
        "jan jän ene gen", "feb fév fev", "mar mär mrz maa mrt", "apr avr abr", "may mai mei mag maj",
        "jun juin giu", "jul juil lug", "aug aoû aou ago", "sep set",
        "oct okt out ott", "nov", "dec dez déc dic",
    )
]  # fmt: skip


@lru_cache(maxsize=20_000)
def spaced(name: str) -> str:
    """A name in lower case and apart: "OrderID" is "order id", "ZIP5" is "zip 5", "Acct #" is "acct no"."""
    joints = r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2}|\d)|(?<=[一-鿿])(?=[A-Za-z])"
    return re.sub(r"[\W_]+", " ", re.sub(joints, " ", re.sub(r"#$", " no", name))).strip().casefold()


def is_named(name: str, words: Collection[str]) -> bool:
    """Whether a name holds one of the words."""
    padded = f" {spaced(name)} "
    return any(word in padded if _is_unspaced(word) else f" {word} " in padded for word in words)


def ends_in(name: str, words: Collection[str]) -> bool:
    """Whether a name's last word, apart from a digit as in "Phone 2", is one of the words."""
    padded = " " + re.sub(r" \d$", "", spaced(name))
    return padded.endswith(tuple(word if _is_unspaced(word) else f" {word}" for word in words))


def is_void_flag(name: str) -> bool:
    """Whether a yes under this name, such as "Returned" or "is_cancelled", undoes a line."""
    return re.sub(r"^((is|was|order|item) )+", "", spaced(name)) in VOID


def is_compound(name: str, firsts: Collection[str], lasts: Collection[str]) -> bool:
    """Whether a name ends in a word of each list, joined or not: "Kundennr", "Billing customer ID"."""
    text = spaced(name)
    return any(text.endswith(last) and ends_in(text.removesuffix(last), firsts) for last in lasts)


def any_of(words: Collection[str]) -> str:
    """A pattern for any of the words, the longest first."""
    escaped = (re.sub(r"[.()+$]", r"\\\g<0>", word) for word in sorted(words, key=len, reverse=True))
    return f"(?:{'|'.join(escaped)})"


def _is_unspaced(word: str) -> bool:
    """Chinese and Japanese put no spaces between words."""
    return word >= "一"
