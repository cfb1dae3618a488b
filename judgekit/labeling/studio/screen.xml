{% macro field(name) %}
{% if name in rendered %}
<HyperText name="{{ keys[name] }}" value="${{ rendered[name] }}" inline="true" selectionEnabled="false"/>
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
{% macro folds() %}
{% if step.more %}
<View className="jk-folds">
{% for name in step.more %}
<Collapse><Panel value="{{ name | title | literal }}">
{{ field(name) -}}
</Panel></Collapse>
{% endfor %}
</View>
{% endif %}
{% endmacro %}
<View className="jk">
<Style>
{{ style | safe }}</Style>
<View className="jk-item">
{% for name in queue.fields if name not in step.pair %}
{{ folds() if name == excerpt -}}
{{ titled(name, "jk-first" if loop.first and queue.fields | length > 1 else "") -}}
{% endfor %}
{% if step.pair %}
<View className="jk-pair">
{% for name in step.pair if name in queue.fields %}
{{ titled(name, "jk-side") -}}
{% endfor %}
</View>
{% endif %}
{{ folds() if not excerpt -}}
<View className="jk-more"/><View className="jk-end"/>
</View>
<View className="jk-answer{{ ' jk-rubric' if queue.criteria }}">
{% if legend %}
<View className="jk-legend">
{% for label, meaning in legend.items() %}
<Header size="5" value="{{ label | literal }}: {{ meaning | literal }}"/>
{% endfor %}
</View>
{% endif %}
{% for asked, options, in_a_row in questions %}
<View className="jk-question{{ ' jk-row' if in_a_row }}">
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
</View>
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
<View className="jk-more"/><View className="jk-end"/>
</View>
</View>
