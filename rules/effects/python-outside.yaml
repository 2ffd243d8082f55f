# Calls that change the world outside the project. The format is described in docs/effects.md.

- effect: payment
  label: moves money
  calls:
    - stripe.*.{Charge,PaymentIntent,Transfer,Payout,Refund,Invoice,InvoiceItem,Subscription,Topup,CreditNote}.{create,create_async,pay,pay_async,capture,confirm}
    - stripe.*.{charges,payment_intents,transfers,payouts,refunds,invoices,invoice_items,subscriptions}.{create,create_async,pay,pay_async,capture,confirm}
    - stripe.*.{create_balance_transaction,create_usage_record}
    - braintree.*.transaction.{sale,refund,credit}
    - paypalrestsdk.{Payment,Payout,Sale}.{create,execute,refund}
    - Adyen.*.{payments,refund_captured_payment,transfer_funds}
    - square.*.{create_payment,refund_payment}
    - "{square,mollie,gocardless_pro,razorpay,mercadopago,yookassa,paystackapi}.*.{payment,payments,refund,refunds,payout,payouts,transfer,transfers}.{create,capture,refund,create_recurring}"
- effect: payment
  label: moves money
  calls:
    - ~*{payment,billing,stripe,gateway,psp,paypal,bank}*.{charge,charge_*,refund,refund_*,payout,create_charge,create_payment,create_payout,create_refund}
- effect: payment
  label: moves money
  address: '/(charges?|payment_intents|payouts?|refunds?)( |$)'
  calls: &posts
    - "{requests,httpx,aiohttp,niquests,curl_cffi}.*.post"
    - ~*{client,session,http}.post

- effect: notify
  label: posts a chat message
  address: 'hooks\.slack|chat\.postMessage|/sendMessage|discord(app)?\.com/api/webhooks|(slack|discord|teams|feishu|dingtalk)_?webhook|ntfy\.sh'
  calls: *posts
- effect: notify
  label: sends mail
  address: 'api\.(eu\.)?mailgun|/mail/send|api\.resend\.com|postmarkapp\.com/email|/smtp/email'
  calls: *posts
- effect: notify
  label: sends mail
  calls:
    - django.core.mail.{send_mail,send_mass_mail,mail_admins,mail_managers}
    - django.core.mail.*.{send,send_messages}
    - django.contrib.auth.*.email_user
    - "{smtplib,aiosmtplib}.*.{sendmail,send_message,send}"
    - "{flask_mail,flask_mailman,fastapi_mail,anymail,post_office,yagmail,redmail,emails,sendgrid,resend,postmarker,mailjet_rest,mailersend}.*.{send,send_message,send_many,send_batch,send_with_template}"
    - "{boto3,aioboto3,aiobotocore}.*.{send_email,send_raw_email,send_templated_email,send_bulk_email,send_bulk_templated_email}"
    - templated_email.send_templated_mail
    - ~*.{send_mail,send_email,sendmail,email_user}
    - ~*{mail,mailer,smtp}.{send,send_message}
- effect: notify
  label: sends a text message
  address: 'api\.twilio\.com.*/Messages|nexmo\.com/sms|(^| )sms_?(api_?|gateway_?)?(url|endpoint)'
  calls: *posts
- effect: notify
  label: sends a push notification
  address: 'fcm\.googleapis\.com|exp\.host/--/api/v2/push/send|api\.pushover\.net|onesignal\.com.*/notifications'
  calls: *posts
- effect: notify
  label: sends a text message
  with-argument: PhoneNumber
  calls:
    - "{boto3,aioboto3,aiobotocore}.*.publish"
- effect: notify
  label: sends a text message
  calls:
    - twilio.*.{messages,calls}.{create,create_async}
    - "{vonage,nexmo,messagebird,africastalking,plivo}.*.{send,send_message,message_create}"
    - ~*.send_sms
- effect: notify
  label: posts a chat message
  calls:
    - "*.{chat_postMessage,chat_postEphemeral}"
    - "{slack_sdk,slack}.*.{send,send_dict,files_upload,files_upload_v2}"
    - "{telegram,aiogram,telebot,pyrogram,telethon}.*.{send_*,copy_message,forward_message}"
    - "{discord,nextcord,disnake}.*.send"
    - "{discord_webhook,pymsteams,apprise,notifiers}.*.{execute,send,notify}"
    - "{linebot,nio,zulip}.*.{push_message,multicast,broadcast,room_send,send_message}"
    - ~*bot.{send_message,send_photo,send_document}
    - ~*{channel,member,user}.send
- effect: notify
  label: sends a push notification
  calls:
    - firebase_admin.messaging.{send,send_each,send_all,send_multicast,send_each_for_multicast}
    - "{pywebpush,pyfcm,apns2,aioapns,fcm_django,push_notifications,exponent_server_sdk}.*.{webpush,notify*,send_notification*,send_message,publish}"
    - ~*.{send_push,send_notification,send_push_notification}

- effect: enqueue
  label: queues a task
  calls:
    - "*.{delay,apply_async,delay_on_commit,apply_async_on_commit,send_task,send_with_options,kiq,defer_async}"
    - "*.{enqueue,enqueue_job,enqueue_call,enqueue_at,enqueue_in,async_task}"
- effect: enqueue
  label: publishes a message
  calls:
    - "*.basic_publish"
    - "{kafka,aiokafka,confluent_kafka,pulsar}.*.{send,send_and_wait,produce}"
    - "{kombu,aio_pika,nats,paho,aiomqtt,faststream,redis,valkey,google.cloud}.*.publish"
    - "{redis,valkey}.*.{lpush,rpush,xadd}"
    - "{boto3,aioboto3,aiobotocore}.*.{send_message,send_message_batch,publish,put_events,put_record,put_records,invoke,start_execution}"
    - azure.servicebus.*.send_messages
    - oslo_messaging.*.cast
    - ~*{producer,publisher,broker,exchange}.{send,produce}
    - ~*.publish

- effect: storage-write
  label: writes to object storage
  repeatable: true
  calls:
    - "{boto3,aioboto3,aiobotocore,minio}.*.{put_object,fput_object,upload_file,upload_fileobj,copy_object,delete_object,delete_objects,remove_object}"
    - google.cloud.storage.*.{upload_from_*,delete,delete_blob}
    - azure.storage.*.{upload_blob,delete_blob}
    - git.*.push
    - django.core.files.storage.*.{save,delete}
    - ~*{s3,bucket,storage,client}*.{put_object,upload_file,upload_fileobj,delete_object,delete_objects,upload_blob}

- effect: http-write
  label: changes something over HTTP
  repeatable: true
  calls:
    - "{requests,httpx,aiohttp,niquests,curl_cffi}.*.{put,delete}"
    - "{discord,nextcord,disnake}.*.{edit,delete,purge,add_roles,remove_roles,ban,unban,kick}"
    - ~*{channel,member,message,thread,role,guild}*.{edit,purge,add_roles,remove_roles,ban,unban,kick}
    - kubernetes.*.{delete_*,patch_*,replace_*}
    - ~*.{delete_namespaced_*,patch_namespaced_*,set_my_commands,delete_my_commands}
- effect: http-write
  label: posts to another service
  calls:
    - "{requests,httpx,aiohttp,niquests,curl_cffi}.*.{post,patch}"
    - kubernetes.*.create_*
    - ~*{client,session,http,api,requests}.{post,patch}
- effect: shared-read
  label: fetches from another service
  calls:
    - "{requests,httpx,aiohttp,niquests,curl_cffi}.*.{get,head,stream}"
    - urllib.request.urlopen
    - feedparser.parse
    - "{boto3,aioboto3,aiobotocore,minio,kubernetes,stripe}.*.{get_*,list*,describe_*,download_*,read_*,retrieve,scan,query}"
    - ~*{client,http,api,requests,session}.get
- effect: request
  label: calls another service
  calls:
    - "{requests,httpx,aiohttp,niquests,urllib3,http.client}.*.request"
    - urllib.request.Request
