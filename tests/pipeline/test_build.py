from helpers import capture_error, make_config, write_file

import cmreport


def test_invalid_template_is_reported_before_the_data_is_read():
    write_file("page.html.j2", "{% if %}")
    config = make_config({"path": "absent.csv"}, output={"templates": ["page.html.j2"]})
    assert capture_error(cmreport.build, config).code == "template-error"
