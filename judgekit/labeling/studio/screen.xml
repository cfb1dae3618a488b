{% macro field(name) %}
{% if name in markup %}
<HyperText name="{{ keys[name] }}" value="${{ keys[name] }}" inline="true" selectionEnabled="false"/>
{% else %}
<Text name="{{ keys[name] }}" value="${{ keys[name] }}"/>
{% endif %}
{% endmacro %}
{% macro titled(name, class) %}
<View className="jk-field {{ class }}">
<Header size="6" value="{{ name | title | literal }}"/>
{{ field(name) -}}
</View>
{% endmacro %}
<View className="jk">
<Style>
.lsf-sidepanels { padding: 0 !important; }
.lsf-sidepanels__wrapper { display: none !important; }
.jk { display: flex; flex-wrap: wrap; gap: 24px; align-items: flex-start; }
.jk-item { flex: 4 1 420px; min-width: 0; }
.jk-answer { flex: 1 1 260px; position: sticky; top: 0; }
.jk-answer h3 { font-size: 18px; line-height: 1.3; }
.jk-answer .lsf-choice { margin-bottom: 8px; }
.jk-answer label, .jk-answer label span { line-height: 1.35 !important; }
.jk-answer .lsf-hint { display: none; }
.jk-answer kbd { margin-right: 6px; padding: 0 5px; border: 1px solid #8888; border-radius: 3px; font-size: 12px; }
.jk-field { margin-bottom: 10px; overflow-wrap: anywhere; }
.jk-field h4 { font-size: 12px; font-weight: 500; opacity: .65; margin: 0 !important; }
.jk .lsf-richtext__line { white-space: pre-wrap; padding-left: 0 !important; }
.jk-first { font-size: 18px; font-weight: 600; position: sticky; top: 0; z-index: 2; max-height: 35vh; overflow: auto; padding: 6px 12px; border-left: 4px solid #4c5fa9; background: var(--color-neutral-surface, #f6f6f4); }
.jk-pair { display: flex; gap: 16px; }
.jk-side { flex: 1; min-width: 0; padding: 6px 12px; border: 1px solid #8885; border-radius: 4px; }
.jk-given { padding: 6px 12px; border-left: 4px solid #d9822b; background: #d9822b22; }
.jk-text { white-space: pre-wrap; overflow-wrap: anywhere; }
.jk-action { margin: 6px 0; padding: 3px 8px; border-left: 4px solid #8886; background: #88888812; }
.jk .jk-action, .jk .jk-action * { font: 12.5px/1.4 ui-monospace, Menlo, Consolas, monospace !important; }
.jk .jk-action b, .jk .jk-action b * { font-weight: 700 !important; }
.jk-open { margin: -4px 0 8px 12px; }
.jk-open summary { display: list-item; cursor: pointer; font-size: 12.5px; color: #4c5fa9; }
.jk-command { border-color: #4c5fa9; }
.jk-edit { border-color: #d9822b; }
.jk-failed, .jk-not_run { border-color: #c23030; }
.jk-outcome { float: right; margin-left: 8px; padding: 0 6px; border-radius: 3px; background: #8883; }
.jk-failed .jk-outcome, .jk-not_run .jk-outcome { background: #c23030; color: #fff; }
.jk-aside { opacity: .7; font-size: 12.5px; font-weight: 400; }
.jk-added { background: #0f996022; }
.jk-removed { background: #c2303022; }
.jk mark { padding: 0; color: inherit; background: #f5d90a77; }
.jk .ant-collapse { margin-top: 8px; }
.jk-codebook h1, .jk-codebook h2, .jk-codebook h3 { font-size: 18px; margin: 18px 0 6px; }
.jk-codebook p, .jk-codebook table, .jk-codebook ol, .jk-codebook ul { margin: 0 0 10px; }
.jk-codebook ol, .jk-codebook ul { padding-left: 22px; list-style: revert; }
.jk-codebook pre { margin: 0 0 10px; padding: 6px 10px; background: #88888818; white-space: pre-wrap; }
.jk-codebook code { font-size: 13px; }
.jk-codebook td, .jk-codebook th { padding: 4px 10px 4px 0; text-align: left; vertical-align: top; border-top: 1px solid #8884; }
</Style>
<View className="jk-item">
{% for name in queue.fields if name not in step.pair %}
{{ titled(name, "jk-first" if loop.first and queue.fields | length > 1 else "") -}}
{% endfor %}
{% if step.pair %}
<View className="jk-pair">
{% for name in step.pair if name in queue.fields %}
{{ titled(name, "jk-side") -}}
{% endfor %}
</View>
{% endif %}
{% for name in step.more %}
<Collapse><Panel value="{{ name | title | literal }}">
{{ field(name) -}}
</Panel></Collapse>
{% endfor %}
</View>
<View className="jk-answer">
{% for asked, options in questions %}
<Header size="4" value="{{ asked.question | literal }}"/>
{% if given in keys %}
{{ titled(given, "jk-given") -}}
{% endif %}
{% if step.answer_type.raters_write %}
<TextArea name="entries" toName="{{ anchor }}" rows="8" editable="true" placeholder="One entry a line"/>
{% endif %}
<Choices name="{{ asked.control }}" toName="{{ anchor }}" {% if step.answer_type.raters_write %}choice="single"{% else %}choice="single-radio" required="true" requiredMessage="Choose a label, or skip."{% endif %}>
{% for label, key, caption in options %}
<Choice value="{{ label | literal }}"{% if key %} hotkey="{{ key }}"{% endif %} html="{{ caption | literal }}"/>
{% endfor %}
</Choices>
{% endfor %}
{% if flags %}
<Choices name="flags" toName="{{ anchor }}" choice="multiple">
{% for flag, key, caption in flags %}
<Choice value="{{ flag | literal }}"{% if key %} hotkey="{{ key }}"{% endif %} html="{{ caption | literal }}"/>
{% endfor %}
</Choices>
{% endif %}
<TextArea name="note" toName="{{ anchor }}" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Note"/>
<View className="jk-aside"><Header size="5" style="font-size: 12px; font-weight: 400; line-height: 1.4" value="{{ 'Type, then click Submit' if step.answer_type.raters_write else 'Press a key for each question, then Ctrl+Enter' if queue.criteria else 'Press a key, then Ctrl+Enter' }}. The codebook is under Instructions, at the top."/></View>
</View>
</View>
