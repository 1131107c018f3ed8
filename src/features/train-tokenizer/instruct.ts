export const CHAT_TOKENS = ["<|user|>", "<|bot|>", "<|end|>"];

/** The generation block takes in the eos token, since that is what stops the served model. */
export const INSTRUCT_TEMPLATE = String.raw`{{- bos_token }}
{%- for message in messages %}
    {%- if message['role'] not in ['user', 'assistant'] %}
        {{- raise_exception('This template knows only the roles user and assistant, not ' ~ message['role'] ~ '.') }}
    {%- elif (message['role'] == 'user') != (loop.index0 % 2 == 0) %}
        {{- raise_exception('Roles must alternate, starting with user.') }}
    {%- elif message['role'] == 'user' %}
        {{- '<|user|>\n' + message['content'] + '<|end|>\n' }}
    {%- else %}
        {{- '<|bot|>\n' }}
        {%- generation %}
            {{- message['content'] + '<|end|>\n' + eos_token }}
        {%- endgeneration %}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|bot|>\n' }}
{%- endif %}
`;
