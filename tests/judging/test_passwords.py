"""Passwords by their place. Every one here is made up."""

import json

import pandas as pd
import pytest

from judgekit.judging.evidence import ShownAction, render
from judgekit.judging.masking import first_pass, mask, mask_fields
from judgekit.judging.prompt import masked_fields
from judgekit.study import pool
from judgekit.study.step_items import tasks
from tests.study.helpers import SETTINGS, Project

# Where the place alone tells, so that a password of plain letters goes too.
CERTAIN = r"""
mongosh "mongodb://db.example.test" -u bob -p § --quiet
mongodump --db shop -p§
az login --service-principal -u app -p § --tenant one
oc login api.example.test -u bob -p §
sqlcmd -S localhost -U sa -P '§' -Q "select 1"
bcp shop.orders out o.dat -U sa -P §
ipmitool -H bmc -U root -P § power status
mosquitto_pub -h broker -u bob -P § -t news
zip -r -P § out.zip docs
unzip -P § out.zip
7z a -p§ out.7z docs
ldapsearch -x -D cn=admin -w § -b dc=example
plink -ssh bob@host -pw §
ssh-keygen -t ed25519 -N "§" -f id
openssl pkcs12 -export -passout pass:§ -out a.p12
openssl enc -aes-256-cbc -k § -in a
keytool -list -keystore a.jks -storepass §
gpg --batch --passphrase '§' -d a.gpg
wget --http-password=§ example.test
redis-cli -h cache AUTH §
security unlock-keychain -p § login.keychain
htpasswd -bc users bob §
htpasswd -nbB bob §
rabbitmqctl add_user bob §
mysqladmin -u root password '§'
net use Z: /user:bob §
xfreerdp /u:bob /p:§ /v:host
smbclient //host/share -U bob%§
lftp -u bob,§ host
http -a bob:§ example.test
sqlplus -s scott/§@orcl
ConvertTo-SecureString "§" -AsPlainText -Force
echo '§' | sudo -S make install
printf '%s\n' § | sudo -kS true
sudo -S true <<< §
echo -n "§" | helm registry login -u bob --password-stdin host
echo § | passwd --stdin bob
echo "root:§" | sudo chpasswd
aws configure set aws_secret_access_key §
npm config set //host/:_authToken §
ENV DB_PASSWORD §
localhost:5432:*:postgres:§
machine git.example.test login bob password §
create user 'bob'@'%' identified with mysql_native_password by '§';
CREATE ROLE bob LOGIN PASSWORD '§';
CREATE LOGIN bob WITH PASSWORD = N'§';
SET PASSWORD FOR bob = '§';
jdbc:oracle:thin:scott/§@db:1521/orcl
sql.Open("mysql", "bob:§@tcp(db:3306)/shop")
<db:Password encrypted="no">§</db:Password>
<add key="SmtpPassword" value="§"/>
httpx.post(url, auth=("bob", "§"))
HTTPBasicAuth(user, '§')
new NetworkCredential("bob", "§")
ftp.login("bob", "§")
DriverManager.getConnection(url, "bob", "§");
Driver=x;Uid=bob; Pwd=§;
db_password: str = "§"
os.environ["DB_PASSWORD"] = "§"
""".strip().splitlines()
CERTAIN += [
    "machine git.example.test\n  login bob\n  password §",
    "- name: DB_PASSWORD\n  value: §",
    "mongosh -u bob \\\n  -p §",
]
# Where a word or a name could stand, so that the password's look must tell too.
LIKELY = """
CREATE USER bob IDENTIFIED BY §;
requirepass §
net user bob § /add
vault login §
wpa_passphrase home §
tool --db-pass §
user.set_password("§")
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || "§"
page.fill("#password", "§")
{"user": "bob", "pass": "§"}
user: bob, pass: §
adminPwd = '§'
pw: §
**Password:** §
| password | § |
Credentials: bob / §
Passwort: §
mot de passe : §
пароль: §
密码：§
""".strip().splitlines()
RANDOM = "Tr0ub4dor9Kx"


@pytest.mark.parametrize(
    ("form", "secrets"),
    [
        *((form, (RANDOM, "sesame", "p@ss!7")) for form in CERTAIN),
        *((form, (RANDOM, "hunter2")) for form in LIKELY),
    ],
)
def test_only_the_password_goes_in_plain_text_in_evidence_and_in_json(form, secrets):
    def evidence(text):
        return render([ShownAction("a1", "command", "Bash", "cat é", "ok", output=f"{text}\n3 passed")])

    for secret in (secret for secret in secrets if "@" not in secret or "§@" not in form):
        for shown in (str, evidence, lambda text: json.dumps({"out": f"$\n{text}\n"}, ensure_ascii=False)):
            expected = shown(form.replace("§", "[secret]"))
            assert mask(shown(form.replace("§", secret))) == expected == mask(expected)


@pytest.mark.parametrize(
    "text",
    [
        'mongosh -u bob -p "$MONGO_PASSWORD"; sqlcmd -P $SA_PASSWORD; zip -P <password> a.zip',
        "mongosh --port 27017 && mkdir -p data/db && zip -r a.zip . && cp -P a b",
        "ssh login -p 2222; az login --identity | tee -p log",
        "ssh-keygen -N '' -f id; echo done | sudo tee /tmp/state; echo $PASS | sudo -S true",
        "htpasswd -c users bob; grep -P '\\d+' unzip.log",
        "Rows are identified by 'order_id', and builds are identified by sha256sum.",
        "After login the password expires",
        "--- PASS: TestLogin2FA (0.01s)\nPASS: test_v2Parser\npass: 1234567",
        "src/auth.py:1234:def:login:handler is slow",
        "<password>${env.DB_PASSWORD}</password> <label for='password'>Password</label>",
        '{"password": "Enter your password"}; fields = ("password", "email")',
        'password = input("Password: "); print("password: " + shown + "!")',
        "smtp.login(user, password); auth=(user, token); pwd = os.getcwd()",
        "CREATE USER bob WITH PASSWORD :secret; ALTER USER bob PASSWORD '%s'",
        "git config set user.signingkey ABCDEF12; tool --password-file secrets.txt --pass 2",
    ],
)
def test_commands_code_and_prose_without_a_password_survive(text):
    assert mask(text) == text


def test_a_passphrase_goes_whole_and_a_password_also_where_it_stands_alone():
    assert mask("${DB_PASSWORD:-hunter2}") == "${DB_PASSWORD:-[secret]}"
    assert mask('password = "open the red door"') == 'password = "[secret]"'
    assert mask(f"zip -P {RANDOM} a.zip a\nused {RANDOM}") == "zip -P [secret] a.zip a\nused [secret]"


@pytest.mark.parametrize(
    "column", ["password", "Password ", "DB_PASS", "userPassword", "pwd", "API key", "client_secret"]
)
def test_a_column_of_passwords_goes_whole_and_from_the_rest_of_its_row(column):
    row = {column: "letmein", "text": "I typed letmein twice", "other": "x"}
    assert mask_fields(row, [column, "text"]) == {column: "[secret]", "text": "I typed [secret] twice"}


def test_columns_that_only_look_like_it_stay():
    row = {
        "pass": "failed",
        "token": "running",
        "has_password": "perhaps",
        "pwd": "/home/bob",
        "secret": "no",
    }
    row |= {"password_policy": "strict", "secretary": "Bob", "max_tokens": "100000"}
    assert mask_fields(row, row) == row


def test_the_first_pass_which_labels_are_tied_to_has_not_gained_these_rules():
    assert first_pass(text := f"zip -P {RANDOM} a.zip a") == text


def test_a_newly_masked_password_costs_no_label_and_no_verdict(tmp_path):
    row = {"id": "r", "answer": f"zip -P {RANDOM} a.zip a; API_TOKEN={RANDOM}12345", "password": "letmein"}
    settings = SETTINGS.replace("{{ answer }}", "{{ answer }} {{ password }}")
    project = Project(tmp_path, pd.DataFrame([row | {"judge_a": "pass"}]), settings)
    project.ok("sample", "-n", 1)
    project.edit("column:judge_a", "openai/mock")
    study = project.study
    step = study.step("quality")
    (task,) = tasks(study, step)
    assert task.fields == {"answer": "zip -P [secret] a.zip a; API_TOKEN=[secret]", "password": "[secret]"}
    assert masked_fields(step, next(iter(study.items(step)))) == task.fields
    # Release 0.1.0 gave these two, and tied its labels and verdicts to them.
    assert {task.shown, pool.summary(study, step).drawn[0].shown} == {"19b8fbaeafb90180"}
    assert study.fingerprint(step, "openai/mock") == "8c71b9d3d4eacbba"
