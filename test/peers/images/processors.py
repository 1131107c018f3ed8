"""Writes the images that it is told of, and gives each processor's ids for each conversation, or its error."""
import json
import sys

from PIL import Image

given = json.load(sys.stdin)

for image in given["images"]:
    exif = Image.Exif()
    exif[274] = image["orientation"]
    options = {"exif": exif} if image["orientation"] != 1 else {}
    Image.new("RGB", (image["width"], image["height"]), "teal").save(image["path"], **options)


def opened(part):
    """By Pillow, as `datasets` opens an image. torchvision reads no TIFF and no BMP."""
    from transformers.image_utils import load_image

    return {"type": "image", "image": load_image(part["path"])} if "path" in part else part


def outcome(processor, messages):
    messages = [{**message, "content": [opened(part) for part in message["content"]]} for message in messages]
    try:
        return {"ids": [int(id) for id in processor.apply_chat_template(messages, tokenize=True)[0]]}
    except Exception as error:
        return {"error": repr(error)}


def outcomes(case):
    from transformers import AutoProcessor

    processor = AutoProcessor.from_pretrained(case["model"])
    return [outcome(processor, messages) for messages in case["rows"]]


json.dump([outcomes(case) for case in given["cases"]], sys.stdout)
